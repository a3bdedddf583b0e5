//! What the tessellation stages share. A kernel writes patches and factors to buffers, and a vertex function runs after
//! the tessellator.

use spirv_kit_grammar::{BuiltIn, ExecutionMode};

use super::Connector;
use crate::ErrorKind;
use crate::error::Result;
use crate::msl::built_ins::has_triangles;
use crate::msl::metal::Metal;
use crate::msl::{MslContents, MslPatchDomain, features};
use crate::transform::interface::is_per_vertex;
use crate::tree::{Base, Expr, Length, Number, Program, Type, Var};

pub(super) const LEVELS: [BuiltIn; 2] = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner];
pub(super) const HALF: Number = Number::scalar(Base::Float, 16);

/// The outer or the inner levels of the shader's.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub(super) var: Var,
    /// How many of them the domain has.
    pub(super) count: u32,
    /// Their member of Metal's factors.
    member: &'static str,
}

impl Levels {
    /// The place of one of them in a patch's `factors`.
    pub(super) fn factor(self, program: &mut Program<'_>, factors: Expr, index: Expr) -> Expr {
        let element = program.intern(HALF);
        if self.count == 1 {
            return program.field(factors, self.member, element);
        }
        // The stride keeps the type apart from arrays that are copied.
        let array = program.intern(Type::Array { element, length: Length::Fixed(self.count), stride: 1 });
        let all = program.field(factors, self.member, array);
        program.element(all, index)
    }
}

/// How many outer and inner levels the domain has.
fn level_counts(metal: &Metal<'_>) -> [u32; 2] {
    if has_triangles(metal) { [3, 1] } else { [4, 2] }
}

impl Connector<'_, '_, '_> {
    /// Takes a built-in out of a list.
    pub(super) fn take(&self, variables: &mut Vec<Var>, built_in: BuiltIn) -> Option<Var> {
        variables.extract_if(.., |&mut var| self.built_in_of(var) == Some(built_in)).last()
    }

    /// The same for the levels.
    pub(super) fn take_levels(&self, variables: &mut Vec<Var>) -> Vec<Levels> {
        let members = ["edgeTessellationFactor", "insideTessellationFactor"];
        let kinds = LEVELS.into_iter().zip(level_counts(self.metal)).zip(members);
        kinds
            .filter_map(|((built_in, count), member)| {
                Some(Levels { var: self.take(variables, built_in)?, count, member })
            })
            .collect()
    }

    /// The buffer with the factors of each patch, as a place.
    pub(super) fn factor_buffer(&mut self) -> Expr {
        let is_triangle = has_triangles(self.metal);
        let name = if is_triangle { "MTLTriangleTessellationFactorsHalf" } else { "MTLQuadTessellationFactorsHalf" };
        let ty = self.program.word_type(name);
        self.buffer(MslContents::TessellationFactors, ty)
    }

    /// Vulkan lets either stage name the domain, and the other one then has to be told.
    fn domain(&self) -> Result<MslPatchDomain> {
        let modes =
            [(ExecutionMode::Triangles, MslPatchDomain::Triangles), (ExecutionMode::Quads, MslPatchDomain::Quads)];
        let declared = modes.into_iter().find_map(|(mode, domain)| self.program.entry.mode(mode).map(|_| domain));
        match (declared, self.metal.options.patch_domain) {
            (Some(declared), Some(given)) if declared != given => {
                Err(self.program.error(ErrorKind::Options, "the stage tessellates another domain than the options say"))
            }
            (declared, given) => Ok(declared.or(given).unwrap_or(MslPatchDomain::Quads)),
        }
    }

    /// The same holds for the count of the control stage's vertices.
    fn control_points(&self) -> Result<Option<u32>> {
        let declared = self.program.entry.mode(ExecutionMode::OutputVertices).filter(|&count| count > 0);
        match (declared, self.metal.options.patch_control_points) {
            (Some(declared), Some(given)) if declared != given => Err(self
                .program
                .error(ErrorKind::Options, "the stage's patches have another size than the options say")),
            (declared, given) => Ok(declared.or(given)),
        }
    }

    pub(super) fn describe_patch(&mut self) -> Result<()> {
        self.metal.need(self.program, &features::TESSELLATION)?;
        if self.program.entry.mode(ExecutionMode::Isolines).is_some() {
            return Err(self.program.unsupported("Metal cannot tessellate isolines"));
        }
        self.metal.interface.patch_domain = Some(self.domain()?);
        self.metal.interface.patch_control_points = self.control_points()?;
        Ok(())
    }

    pub(super) fn start_patch(&mut self, qualifier: &str) -> Result<Vec<Var>> {
        self.start(qualifier, |own| is_per_vertex(own) || LEVELS.contains(&own) || own == BuiltIn::PatchVertices)
    }
}
