//! Inputs by the names that reflection reports: paths such as `Light.colors[2][0]`.
//!
//! A variable goes by its name, by that of its block, or by `_` and its id. A member goes by its name, or by `_m` and
//! its index. Names can hold dots and brackets themselves, so the longest that fits is taken.

use hashbrown::HashMap;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{BuiltIn, Op};
use spirv_kit_ir::{Id, Section, Type, view};

use super::Machine;
use super::interface::Wire;
use super::layout::{MatrixLayout, Part};
use super::memory::Region;
use crate::{Binding, Input, Port, Resource};

/// What ends the path of a runtime array to name its length.
pub(crate) const LENGTH: &str = ".length()";
/// The longest path, in bytes.
const MAX_PATH: usize = 1024;

/// A variable that the host fills.
#[derive(Clone, Copy)]
struct Root {
    id: Id,
    ty: Id,
    region: Region,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Target {
    pub(crate) input: Input,
    pub(crate) scalar: Scalar,
    pub(crate) is_signed: bool,
}

#[derive(Clone, Copy)]
enum Named {
    Constant(Target),
    /// A variable, or a member of a block that has no name of its own.
    Variable(Root, Option<u32>),
}

pub(crate) struct Names<'m> {
    machine: Machine<'m>,
    roots: Vec<Root>,
    by_name: HashMap<String, Named>,
    members: HashMap<(Id, String), u32>,
    /// The name of an id, or of a member.
    names: HashMap<(Id, Option<u32>), String>,
    wires: HashMap<usize, Wire>,
}

/// Each way to cut a name off the start of a path, the longest first.
fn cuts(path: &str) -> impl Iterator<Item = (&str, &str)> {
    [path.len()].into_iter().chain(path.rmatch_indices(['.', '[', '@']).map(|(at, _)| at)).map(|at| path.split_at(at))
}

/// Cuts `[N]` off the start of a path.
pub(crate) fn cut_index(path: &str) -> Option<(u64, &str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest))
}

impl<'m> Names<'m> {
    pub(crate) fn new(machine: Machine<'m>) -> Self {
        let module = machine.module;
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let of_ids = module.views::<view::Name>(Section::Names).map(|name| ((name.target, None), text(name.name)));
        let of_members = module
            .views::<view::MemberName>(Section::Names)
            .map(|name| ((name.ty, Some(name.member)), text(name.name)));
        let names: HashMap<_, _> = of_ids.chain(of_members).filter(|(_, name)| !name.is_empty()).collect();
        let mut members = HashMap::new();
        for name in module.views::<view::MemberName>(Section::Names) {
            members.entry((name.ty, text(name.name))).or_insert(name.member);
        }
        let wires = machine.inputs.iter().map(|&wire| (wire.cell, wire)).collect();
        let mut all = Self { machine, roots: Vec::new(), by_name: HashMap::new(), members, names, wires };
        all.machine.current.slots = std::mem::take(&mut all.machine.initial_slots);
        all.add_variables();
        all.add_constants();
        all
    }

    fn add_variables(&mut self) {
        let machine = &self.machine;
        let variables = machine.module.views::<view::AnyVariable<'_>>(Section::Globals).map(|variable| variable.inst);
        let roots = variables.filter_map(|inst| {
            let region = machine.pointer(inst.id()).ok()??.region;
            let is_input = matches!(region, Region::Local(span) if self.wires.contains_key(&(span.start as usize)));
            let root = Root { id: inst.id(), ty: machine.data_type(inst)?, region };
            (is_input || matches!(region, Region::Host(_) | Region::Buffers(_))).then_some(root)
        });
        self.roots = roots.collect();
        for &root in &self.roots {
            for name in self.names_of(root) {
                self.by_name.entry(name).or_insert(Named::Variable(root, None));
            }
        }
        let mut seen = hashbrown::HashSet::new();
        for &root in self.roots.iter().filter(|root| !self.names.contains_key(&(root.id, None)) && seen.insert(root.ty))
        {
            let Type::Struct { members } = self.machine.module.ty(root.ty) else { continue };
            for member in 0..members.len() as u32 {
                if let Some(name) = self.names.get(&(root.ty, Some(member))) {
                    self.by_name.entry(name.clone()).or_insert(Named::Variable(root, Some(member)));
                }
            }
        }
    }

    fn add_constants(&mut self) {
        for constant in &self.machine.facts.spec_constants {
            let is_signed = self.is_signed(self.machine.module.type_of(constant.id));
            let target = Target { input: Input::Specialization(constant.spec_id), scalar: constant.scalar, is_signed };
            for name in self.names.get(&(constant.id, None)).cloned().into_iter().chain([constant.spec_id.to_string()])
            {
                self.by_name.entry(name).or_insert(Named::Constant(target));
            }
        }
    }

    fn names_of(&self, root: Root) -> Vec<String> {
        let module = self.machine.module;
        let block =
            if module.op_of(root.ty) == Op::TypeStruct { Some(root.ty) } else { module.element_type(root.ty, 0) };
        let named = [Some(root.id), block].into_iter().filter_map(|id| self.names.get(&(id?, None)).cloned());
        named.chain([format!("_{}", root.id.0)]).collect()
    }

    fn is_signed(&self, ty: Id) -> bool {
        matches!(self.machine.module.ty(ty), Type::Int { signed: true, .. })
    }

    fn member(&self, ty: Id, name: &str) -> Option<u32> {
        self.members.get(&(ty, name.to_owned())).copied().or_else(|| name.strip_prefix("_m")?.parse().ok())
    }

    /// The region that a path leads into, the part of it that the variable is, and the rest of the path.
    fn enter<'p>(&self, root: Root, path: &'p str) -> Option<(Region, Part, &'p str)> {
        let whole = Part::whole(root.ty, MatrixLayout::default());
        let Region::Buffers(first) = root.region else { return Some((root.region, whole, path)) };
        let (index, rest) = cut_index(path)?;
        let block =
            self.machine.element(whole, index).filter(|block| self.machine.module.op_of(block.ty) == Op::TypeStruct)?;
        let buffer = Resource::Buffer(Binding { element: index as u32, ..first });
        Some((Region::Host(buffer), Part { ty: block.ty, ..whole }, rest))
    }

    /// The buffer, or the push constants, that a whole path names.
    pub(crate) fn resource(&self, path: &str) -> Option<Resource> {
        let (&Named::Variable(root, None), rest) = self.named(path)? else { return None };
        match self.enter(root, rest)? {
            (Region::Host(resource), _, "") => Some(resource),
            _ => None,
        }
    }

    fn named<'p>(&self, path: &'p str) -> Option<(&Named, &'p str)> {
        cuts(path).take_while(|_| path.len() <= MAX_PATH).find_map(|(name, rest)| Some((self.by_name.get(name)?, rest)))
    }

    pub(crate) fn resolve(&self, path: &str) -> Option<Target> {
        let (root, member, rest) = match self.named(path)? {
            (&Named::Constant(target), rest) => return rest.is_empty().then_some(target),
            (&Named::Variable(root, member), rest) => (root, member, rest),
        };
        let (invocation, rest) = match rest.strip_prefix('@') {
            Some(rest) => {
                let (number, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (Some(number.parse().ok()?), rest)
            }
            None => (None, rest),
        };
        let (region, mut part, mut rest) = self.enter(root, rest)?;
        if let Some(member) = member {
            part = self.machine.element(part, member.into())?;
        }
        while !rest.is_empty() {
            let (index, after) = match (self.machine.module.ty(part.ty), region) {
                (Type::RuntimeArray { .. }, Region::Host(resource)) if rest == LENGTH => {
                    return Some(Target { input: Input::Length(resource), scalar: Scalar::Int(32), is_signed: false });
                }
                (Type::Struct { .. }, _) => cuts(rest.strip_prefix('.')?)
                    .find_map(|(name, after)| Some((self.member(part.ty, name)?.into(), after)))?,
                _ => cut_index(rest)?,
            };
            part = self.machine.element(part, index)?;
            rest = after;
        }
        let scalar =
            Scalar::of(self.machine.module, part.ty).or(self.machine.is_pointer(part.ty).then_some(Scalar::Int(64)))?;
        let input = match region {
            Region::Host(resource) if invocation.is_none() => Input::Memory(resource.at(part.byte)),
            Region::Local(span) => {
                stage_input(*self.wires.get(&(span.start as usize + part.cell as usize))?, invocation)?
            }
            _ => return None,
        };
        Some(Target { input, scalar, is_signed: self.is_signed(part.ty) })
    }

    /// A path that [resolves](Self::resolve) to this input.
    pub(crate) fn spell(&self, input: Input, scalar: Scalar) -> Option<(String, Target)> {
        let leads_back = |path: String| {
            let target = self.resolve(&path).filter(|target| target.input == input && target.scalar == scalar)?;
            Some((path, target))
        };
        if let Input::Specialization(spec_id) = input {
            let constants = self.machine.facts.spec_constants.iter().filter(|constant| constant.spec_id == spec_id);
            let names = constants.filter_map(|constant| self.names.get(&(constant.id, None)).cloned());
            return names.chain([spec_id.to_string()]).find_map(leads_back);
        }
        self.roots.iter().find_map(|&root| {
            let rest = self.path_within(root, input)?;
            self.names_of(root).into_iter().find_map(|name| leads_back(name + &rest))
        })
    }

    fn path_within(&self, root: Root, input: Input) -> Option<String> {
        let resource = match input {
            Input::Memory(place) => place.resource,
            Input::Length(resource) => resource,
            Input::Stage { invocation, vertex, port } => {
                let Region::Local(span) = root.region else { return None };
                let is_wired =
                    |cell: &usize| self.wires.get(cell).is_some_and(|wire| wire.vertex == vertex && wire.port == port);
                let cell = span.range().position(|cell| is_wired(&cell))?;
                let rest =
                    self.descend(Part::whole(root.ty, MatrixLayout::default()), cell as u64, |part| part.cell)?;
                return Some(invocation.map_or_else(String::new, |index| format!("@{index}")) + &rest);
            }
            _ => return None,
        };
        let index = match (root.region, resource) {
            (Region::Buffers(_), Resource::Buffer(binding)) => format!("[{}]", binding.element),
            _ => String::new(),
        };
        let (_, block, _) = self.enter(root, &index).filter(|&(region, ..)| region == Region::Host(resource))?;
        Some(
            index
                + &match input {
                    Input::Memory(place) => self.descend(block, place.offset, |part| part.byte)?,
                    _ => self.step_name(block.ty, self.machine.layouts[block.ty].count.checked_sub(1)?) + LENGTH,
                },
        )
    }

    fn step_name(&self, ty: Id, index: u64) -> String {
        match self.names.get(&(ty, Some(index as u32))) {
            _ if self.machine.module.op_of(ty) != Op::TypeStruct => format!("[{index}]"),
            Some(name) if self.member(ty, name) == Some(index as u32) => format!(".{name}"),
            _ => format!("._m{index}"),
        }
    }

    /// The path from `part` to the scalar at a position, which counts bytes or cells.
    fn descend(&self, mut part: Part, target: u64, position: fn(Part) -> u64) -> Option<String> {
        let machine = &self.machine;
        let mut path = String::new();
        while machine.layouts[part.ty].count > 0 && path.len() <= MAX_PATH {
            let mut elements =
                (0..machine.layouts[part.ty].count).map_while(|index| Some((index, machine.element(part, index)?)));
            let (index, element) = match machine.module.ty(part.ty) {
                Type::Struct { .. } => elements
                    .filter(|&(_, member)| position(member) <= target)
                    .max_by_key(|&(_, member)| position(member))?,
                // The columns of a row-major matrix lie among each other.
                Type::Matrix { .. } => {
                    elements.find(|&(_, column)| self.descend(column, target, position).is_some())?
                }
                _ => {
                    let stride =
                        machine.element(part, 1).map_or(0, |second| position(second).wrapping_sub(position(part)));
                    let index = target.checked_sub(position(part))?.checked_div(stride).unwrap_or(0);
                    (index, machine.element(part, index)?)
                }
            };
            path += &self.step_name(part.ty, index);
            part = element;
        }
        (position(part) == target).then_some(path)
    }
}

/// `None` for a built-in that follows from an invocation's place in its workgroup.
fn stage_input(Wire { vertex, port, .. }: Wire, invocation: Option<u32>) -> Option<Input> {
    Some(match port {
        Port::BuiltIn(BuiltIn::WorkgroupId, axis) => Input::Workgroup(axis as u8),
        Port::BuiltIn(BuiltIn::NumWorkgroups, axis) => Input::WorkgroupCount(axis as u8),
        Port::BuiltIn(
            BuiltIn::GlobalInvocationId
            | BuiltIn::LocalInvocationId
            | BuiltIn::LocalInvocationIndex
            | BuiltIn::InvocationId
            | BuiltIn::SubgroupSize
            | BuiltIn::SubgroupId
            | BuiltIn::SubgroupLocalInvocationId
            | BuiltIn::NumSubgroups,
            _,
        ) => return None,
        _ => Input::Stage { invocation, vertex, port },
    })
}
