"""Finds the class names in what exporters write as JSON or YAML."""

from collections.abc import Collection, Iterable, Mapping

MAX_CLASSES = 100_000

# Headings and keys, in lower case. Where a file has several, the first one here is meant.
NAME_KEYS = (
    "display_name",
    "class_name",
    "label_name",
    "name",
    "label",
    "class",
    "category",
)
NUMBER_KEYS = ("index", "id", "class_id", "class_index", "label_id")
_LIST_KEYS = (
    "names",  # Ultralytics, Roboflow
    "id2label",  # Hugging Face
    "labels",  # Teachable Machine
    "categories",  # COCO
    "class_names",
    "classes",
    "class_indices",
    "class_to_idx",
    "label_map",
)


def names_in(document: object, counts: Collection[int] = ()) -> list[str]:
    """The names in order of class. `counts` says how many classes the model could have.

    Raises ValueError if the document holds none.
    """
    if isinstance(document, dict):
        lists = (document.get(key) for key in _LIST_KEYS)
        document = next((each for each in lists if isinstance(each, list | dict)), document)
    if isinstance(document, list) and document:
        if not all(isinstance(entry, dict) for entry in document):
            return [_name(entry) for entry in document]
        numbers = [_first_of(entry, NUMBER_KEYS) for entry in document]
        if all(map(is_number, numbers)):
            return in_order(zip(numbers, document), counts)
        return [_name(entry) for entry in document]
    if isinstance(document, dict) and document:
        if all(map(is_number, document)):
            return in_order(document.items(), counts)
        if all(map(is_number, document.values())):  # as Keras and torchvision keep them
            return in_order(zip(document.values(), document), counts)
    raise ValueError("it has no class names; give a list of them, or put one under `names`")


def in_order(numbered: Iterable[tuple[object, object]], counts: Collection[int]) -> list[str]:
    """Each name at its number, unless only a list with no gaps suits the model.

    Data sets often count from 1, or skip numbers, and trainers close those gaps.
    """
    names: dict[int, str] = {}
    for key, entry in numbered:
        number = int(str(key))
        if number in names:
            raise ValueError(f"class {number} has two names; give it one")
        if number >= MAX_CLASSES:
            raise ValueError(f"it has a class {number}, and the limit is {MAX_CLASSES:,} classes")
        names[number] = _name(entry)
    size = max(names) + 1
    if size not in counts and len(names) in counts:
        return [names[number] for number in sorted(names)]
    return [names.get(number, "") for number in range(size)]


def is_number(value: object) -> bool:
    """Whether this could be a class's number."""
    return isinstance(value, int | str) and str(value).strip().isdecimal()


def _name(entry: object) -> str:
    if isinstance(entry, dict):
        entry = _first_of(entry, NAME_KEYS)
    elif isinstance(entry, list) and entry:
        entry = entry[-1]  # ImageNet's index has a WordNet id, then the name
    if not isinstance(entry, str | int | float):
        raise ValueError("one of its classes has no name; give each a text")
    return " ".join(str(entry).splitlines()).strip("\0").strip()


def _first_of(entry: Mapping[object, object], keys: Iterable[str]) -> object:
    lowered = {str(key).lower(): value for key, value in entry.items()}
    return next((lowered[key] for key in keys if key in lowered), None)
