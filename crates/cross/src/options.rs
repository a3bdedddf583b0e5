//! The options that every target has.

use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::Id;

use crate::SlotClaims;

/// What to translate, and the changes that every target can make.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CommonOptions {
    /// The name of the entry point. By default the module's first is taken.
    pub entry_point: Option<String>,
    /// The stage of the entry point, to choose among several of one name.
    pub stage: Option<ExecutionModel>,
    /// Leaves out the resources, inputs and outputs that the entry point does not use.
    pub remove_unused_variables: bool,
    /// Writes a `#line` directive for each `OpLine`.
    pub line_directives: bool,
    /// Negates the Y of the position that a vertex leaves with.
    pub flip_vertex_y: bool,
    /// Maps depth from `[0, w]` to `[-w, w]` for GLSL, and the other way for other targets.
    pub fixup_clip_space: bool,
    /// What [`build_combined_image_samplers`](crate::build_combined_image_samplers) gave for this module. Targets
    /// without separate samplers make up a variable for each pair that is not listed.
    pub combined_image_samplers: Vec<crate::CombinedImageSampler>,
    /// Resources that get a slot even if the entry point does not use them. The driver lists those that were in use
    /// before it optimized, so that optimizing moves no slot.
    pub keep_slots_of: Vec<Id>,
    /// The claims of all the stages of a pipeline, so that slots are planned once.
    pub pipeline_claims: SlotClaims,
    /// Keeps a listing of the translator's tree after each step, for finding a fault in it.
    pub dump_tree: bool,
}
