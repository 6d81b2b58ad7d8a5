"""The rest of `ml.planner.operators`, which only a model with one of these need hold."""

RARE_OPERATORS: "dict[int | str, str]" = {
    5: "moving.blocks.depth_to_space",
    26: "moving.blocks.space_to_depth",
    37: "moving.blocks.batch_to_space_nd",
    38: "moving.blocks.space_to_batch_nd",
    69: "moving.views.tile",
    88: "moving.pieces.unpack",
    93: "moving.views.zeros_like",
    94: "moving.views.fill",
    100: "moving.blocks.mirror_pad",
    102: "moving.pieces.split_v",
    105: "moving.views.reverse_v2",
    130: "moving.views.broadcast_to",
}
