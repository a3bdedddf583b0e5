//! The values that a run starts from, by the host's names for them.

use std::collections::{BTreeMap, BTreeSet};

use spirv_kit_eval::Scalar;

use crate::seed::{Fill, Key, Seeds};
use crate::{Place, Port, Resource};

/// The invocations that stand for a draw, or for a workgroup.
pub(crate) const SAMPLE: u32 = 4;

/// A scalar that the host chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Input {
    /// The specialization constants with this `SpecId`.
    Specialization(u32),
    /// The workgroup's id on one axis.
    Workgroup(u8),
    /// The number of workgroups on one axis. It is raised where the workgroup's id needs that.
    WorkgroupCount(u8),
    /// The length of the runtime array in a buffer.
    Length(Resource),
    /// An input of the stage.
    Stage {
        /// The index of the invocation; `None` for all.
        invocation: Option<u32>,
        /// The index into an input that is an array of vertices, or zero.
        vertex: u32,
        /// Which scalar.
        port: Port,
    },
    /// What a buffer, the push constants or physical memory hold at first.
    Memory(Place),
}

pub(crate) type Values = BTreeMap<Input, (Scalar, u64)>;

/// Inputs that a caller gives, or that show a difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Inputs {
    pub(crate) values: Values,
    /// For those that show a difference: the rest of that run.
    pub(crate) recipe: Option<Recipe>,
    /// The values that the recipe would give anyway.
    pub(crate) seeded: BTreeSet<Input>,
    /// The entry point whose variables give the inputs their names.
    pub(crate) entry_point: Option<String>,
}

impl Inputs {
    /// Gives an input the bits of a scalar.
    pub fn set(&mut self, input: Input, scalar: Scalar, bits: u64) {
        self.seeded.remove(&input);
        self.values.insert(input, (scalar, bits & scalar.mask()));
    }

    /// The bits of an input.
    pub fn get(&self, input: Input) -> Option<u64> {
        self.values.get(&input).map(|&(_, bits)| bits)
    }
}

/// Which invocations run, and how the inputs that have no stated value are seeded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "json", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub(crate) struct Recipe {
    pub(crate) seed: u64,
    pub(crate) trial: u32,
    pub(crate) fill: Fill,
    /// Unless it is zero, buffers have other contents than `fill` gives, and this chooses them.
    pub(crate) data: u32,
    /// Indices, which wrap at the size of the workgroup. `None` for all.
    pub(crate) invocations: Option<Vec<u32>>,
    /// Whether the four invocations of a fragment shader are a quad, whose derivatives come from each other.
    pub(crate) quad: bool,
}

impl Recipe {
    pub(crate) fn seeds(&self) -> Seeds {
        Seeds { key: Key::default().with(self.seed).with(self.trial), fill: self.fill, data: self.data }
    }
}

/// All that decides what a run is given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    pub(crate) recipe: Recipe,
    pub(crate) values: Values,
}

impl Trial {
    /// What a host gets from a dispatch of one workgroup.
    pub(crate) fn plain(options: &crate::Options) -> Self {
        let recipe = options.inputs.recipe.clone().unwrap_or(Recipe { seed: options.seed, ..Recipe::default() });
        Self { recipe, values: options.inputs.values.clone() }
    }

    pub(crate) fn with_all_invocations(&self) -> Self {
        Self { recipe: Recipe { invocations: None, ..self.recipe.clone() }, values: self.values.clone() }
    }

    pub(crate) fn get(&self, input: Input) -> Option<u64> {
        self.values.get(&input).map(|&(_, bits)| bits)
    }

    /// The value of each specialization constant that does not keep its default.
    pub(crate) fn specialization(&self) -> impl Iterator<Item = (u32, u64)> {
        self.values.iter().map_while(|(input, &(_, bits))| match input {
            Input::Specialization(id) => Some((*id, bits)),
            _ => None,
        })
    }
}
