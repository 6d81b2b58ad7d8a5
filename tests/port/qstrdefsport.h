// Names that the MP_QSTR_ form cannot spell.
Q(.)
