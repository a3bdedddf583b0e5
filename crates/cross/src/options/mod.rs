//! The options that every target has, and the table in which each option is declared.

pub(crate) mod choices;
pub(crate) mod table;
pub(crate) mod values;

use spirv_kit_grammar::{BuiltIn, ExecutionModel};
use spirv_kit_ir::Id;

use self::table::{c, on, options, takes};
use self::values::{FromOperands, Operands};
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
        /// Starts every local and private variable at zero, for hosts that forbid variables without a value.
        zero_initialize_variables: bool => [
            on("force-zero-initialized-variables"),
            c(54, "FORCE_ZERO_INITIALIZED_VARIABLES"),
        ];
        /// Lets comparisons, `NMin`, `NMax` and `NClamp` do what the target's own do with a NaN. The text is then shorter.
        relax_nan_checks: bool => [on("relax-nan-checks"), c(78, "RELAX_NAN_CHECKS")];
        /// Gives each computed value a variable, even if it is used once.
        force_temporaries: bool => [on("force-temporary"), c(1, "FORCE_TEMPORARY")];
        /// Calls the entry point by its name in the module, and not `main`. Metal always does.
        use_entry_point_name: bool => [on("use-entry-point-name"), c(90, "HLSL_USE_ENTRY_POINT_NAME")];
        /// Lines of the host's own, which are copied as they are to the top of the text, after its directives.
        header_lines: Vec<String> => [takes("header-line", &["TEXT"])];
        /// Uniform buffers and blocks of push constants that become arrays of vectors in GLSL and HLSL, as all do under
        /// `flatten_uniform_buffers`.
        flattened_blocks: Vec<Id>;
        /// Gives each resource in GLSL and HLSL the slot with the number of its binding, as SPIRV-Cross does, and moves
        /// none. Two in use that then collide are an error in HLSL. In OpenGL they share the slot until the host rebinds one.
        /// In MSL it makes an error of a collision under `decoration_binding`.
        keep_bindings: bool => [on("keep-bindings")];
        /// Lists the names that variables and functions have in the text, in the translation's `names`.
        list_names: bool;
        /// Outputs that stay within the stage, by their first location and component. Only Metal, whose stages share
        /// whole structures, leaves them out.
        masked_output_locations: Vec<MaskedLocation> => [takes("mask-stage-output-location", &["LOCATION", "COMPONENT"])];
        /// Built-in outputs, such as `PointSize`, that stay within the stage. Only Metal leaves them out.
        masked_output_built_ins: Vec<BuiltIn> => [takes("mask-stage-output-builtin", &["NAME"])];
        /// What [`build_combined_image_samplers`](crate::build_combined_image_samplers) gave for this module. Targets
        /// without separate samplers make up a variable for each pair that is not listed.
        combined_image_samplers: Vec<CombinedImageSampler>;
        /// A sampler of the module's that GLSL pairs with each image that is fetched from or queried without one. By
        /// default one is made up where the language needs it.
        dummy_sampler: Option<Id>;
        /// Resources that get a slot even if the entry point does not use them. The driver lists those that were in use
        /// before it optimized, so that optimizing moves no slot.
        keep_slots_of: Vec<Id>;
        /// The claims of all the stages of a pipeline, so that slots are planned once.
        pipeline_claims: SlotClaims;
        /// Keeps a listing of the translator's tree after each step, for finding a fault in it. `spvc` prints it on
        /// standard error.
        dump_tree: bool => [on("dump-tree")];
    }
    needless {
        /// An image keeps the module's qualifiers. Others are deduced from its uses only where the language demands one.
        [on("disable-storage-image-qualifier-deduction"), c(52, "ENABLE_STORAGE_IMAGE_QUALIFIER_DEDUCTION")];
        /// A translation has no loop that starts over.
        [takes("force-recompile-max-debug-iterations", &["COUNT"])];
        /// Each translation gives the same text. To time many, name a folder.
        [takes("iterations", &["COUNT"])];
    }
}

/// Where an output that stays within its stage begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaskedLocation {
    /// Its first location.
    pub location: u32,
    /// Its first component there.
    pub component: u32,
}

impl FromOperands for MaskedLocation {
    fn from_operands(operands: &mut Operands<'_>) -> crate::error::Result<Self> {
        Ok(Self { location: operands.read()?, component: operands.read()? })
    }
}
