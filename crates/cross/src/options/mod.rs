//! The options that every target has, and the table in which each option is declared.

pub(crate) mod table;
pub(crate) mod values;

use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::Id;

use self::table::{c, on, options};
use crate::{CombinedImageSampler, SlotClaims};

options! {
    /// What to translate, and the changes that every target can make.
    pub struct CommonOptions {
        /// The name of the entry point. By default the module's first is taken.
        entry_point: Option<String>;
        /// The stage of the entry point, to choose among several of one name.
        stage: Option<ExecutionModel>;
        /// Leaves out the resources, inputs and outputs that the entry point does not use.
        remove_unused_variables: bool => [on("remove-unused-variables")];
        /// Writes a `#line` directive for each `OpLine`.
        line_directives: bool => [on("emit-line-directives"), c(37, "EMIT_LINE_DIRECTIVES")];
        /// Negates the Y of the position that a vertex leaves with.
        flip_vertex_y: bool => [on("flip-vert-y"), c(4, "FLIP_VERTEX_Y")];
        /// Maps depth from `[0, w]` to `[-w, w]` for GLSL, and the other way for other targets.
        fixup_clip_space: bool => [on("fixup-clipspace"), c(3, "FIXUP_DEPTH_CONVENTION")];
        /// What [`build_combined_image_samplers`](crate::build_combined_image_samplers) gave for this module. Targets
        /// without separate samplers make up a variable for each pair that is not listed.
        combined_image_samplers: Vec<CombinedImageSampler>;
        /// Resources that get a slot even if the entry point does not use them. The driver lists those that were in use
        /// before it optimized, so that optimizing moves no slot.
        keep_slots_of: Vec<Id>;
        /// The claims of all the stages of a pipeline, so that slots are planned once.
        pipeline_claims: SlotClaims;
        /// Keeps a listing of the translator's tree after each step, for finding a fault in it. `spvc` prints it on
        /// standard error.
        dump_tree: bool => [on("dump-tree")];
    }
}
