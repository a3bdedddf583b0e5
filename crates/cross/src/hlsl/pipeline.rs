//! What the stages of a pipeline have to know of each other.

use crate::options::choices::choices;
use crate::tree::Number;

choices! {
    /// The shape that the tessellator divides.
    pub enum HlslPatchDomain {
        #[default]
        Triangles = "triangles",
        Quads = "quads",
        Isolines = "isolines",
    }

    /// How the tessellator spaces the points along an edge.
    pub enum HlslPatchSpacing {
        #[default]
        Equal = "equal",
        FractionalEven = "fractional-even",
        FractionalOdd = "fractional-odd",
    }

    /// The order of the vertices in the tessellator's triangles, with the domain's origin in its upper left corner.
    pub enum HlslPatchWinding {
        #[default]
        Clockwise = "cw",
        CounterClockwise = "ccw",
    }
}

/// The patches of a hull or a domain shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HlslPatch {
    /// How many control points the stage reads. For a hull shader, the draw's topology must have as many.
    pub input_control_points: u32,
    /// How many control points a hull shader writes, and a domain shader reads.
    pub output_control_points: u32,
}

/// What a stage writes for the next. Direct3D matches the two by register, so the next may have to declare more than it reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslSignature {
    /// How many locations lie between the position and `built_ins`.
    pub(super) locations: u32,
    pub(super) built_ins: Vec<Element>,
    /// All the members of a hull shader's control points. Direct3D 12 wants the domain shader to declare the same.
    pub(super) control_point: Vec<Element>,
    /// The same for the patch's constants, after the tessellation factors.
    pub(super) constants: Vec<Element>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Element {
    pub(super) semantic: String,
    pub(super) number: Number,
}
