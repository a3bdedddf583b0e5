//! Matches a stage's inputs with the outputs of the stage before, by the rules of "Interface Matching" in Vulkan's
//! specification, and makes each pair agree.

use hashbrown::{HashMap, HashSet};
use spirv_kit_grammar::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_kit_ir::{At, Editor, Id, Inst, InstBuilder, InstRef, Type, view};

use super::{Stage, shapes};
use crate::{Error, Result};

/// In Vulkan only the fragment stage's count. GLSL wants the same on both sides.
pub(super) const INTERPOLATION: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// An input or an output that has a location.
#[derive(Clone, Copy)]
pub(super) struct Varying {
    pub(super) variable: Id,
    /// Its type for one vertex.
    pub(super) ty: Id,
    pub(super) location: u32,
    pub(super) component: u32,
    is_per_patch: bool,
}

/// An output, and the input that reads it.
pub(super) struct Connection {
    pub(super) output: Varying,
    pub(super) input: Varying,
    /// The structs in the output's type, each with its counterpart in the input's.
    pub(super) structs: Vec<shapes::Pair>,
}

pub(super) fn connect(producer: &mut Stage, consumer: &mut Stage) -> Result<Vec<Connection>> {
    let outputs: HashMap<_, _> =
        producer.varyings(StorageClass::Output).into_iter().map(|output| (output.place(), output)).collect();
    let used: HashSet<Id> = consumer.editor.used_variables(consumer.function).into_iter().collect();
    let mut connections = Vec::new();
    for mut input in consumer.varyings(StorageClass::Input) {
        let is_read = used.contains(&input.variable);
        let Some(&output) = outputs.get(&input.place()) else {
            if is_read {
                let input = consumer.describe("input", input);
                return Err(Error::Mismatch(format!("{input} has no output of the {} stage", producer.model)));
            }
            continue;
        };
        widen(consumer, &mut input, producer, output);
        let Some(structs) = shapes::corresponding_structs(&producer.editor, &consumer.editor, (output.ty, input.ty))
        else {
            if is_read {
                let output = producer.describe("output", output);
                return Err(Error::Mismatch(format!("{} does not match {output}", consumer.describe("input", input))));
            }
            continue;
        };
        let connection = Connection { output, input, structs };
        agree(&mut producer.editor, &mut consumer.editor, &connection);
        connections.push(connection);
    }
    Ok(connections)
}

impl Varying {
    pub(super) fn place(self) -> (u32, u32, bool) {
        (self.location, self.component, self.is_per_patch)
    }
}

impl Stage {
    pub(super) fn varyings(&self, class: StorageClass) -> Vec<Varying> {
        let is_of_class = |&&variable: &&Id| self.editor.storage_class(self.editor.type_of(variable)) == Some(class);
        self.interface.iter().filter(is_of_class).filter_map(|&variable| self.varying(variable, class)).collect()
    }

    /// `None` for a built-in, which has no location.
    fn varying(&self, variable: Id, class: StorageClass) -> Option<Varying> {
        let editor = &self.editor;
        let whole = self.held_type(variable);
        // A block may have its decorations on its members.
        let find = |decoration| {
            let on_first_member = || editor.member_decoration(shapes::innermost(editor, whole), 0, decoration);
            editor.decoration(variable, decoration).or_else(on_first_member)
        };
        let value_of = |decoration| find(decoration)?.parameters.first().copied();
        let is_per_patch = find(Decoration::Patch).is_some();
        let has_vertex_index = match (self.model, class) {
            (ExecutionModel::TessellationControl, _) => !is_per_patch,
            (ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry, StorageClass::Input) => !is_per_patch,
            (ExecutionModel::MeshEXT | ExecutionModel::MeshNV, StorageClass::Output) => true,
            _ => find(Decoration::PerVertexKHR).is_some(),
        };
        let ty = if has_vertex_index { editor.element_type(whole, 0)? } else { whole };
        let component = value_of(Decoration::Component).unwrap_or(0);
        Some(Varying { variable, ty, location: value_of(Decoration::Location)?, component, is_per_patch })
    }

    fn describe(&self, role: &str, varying: Varying) -> String {
        let name =
            self.name_of(varying.variable).map_or_else(|| varying.variable.to_string(), |name| format!("{name:?}"));
        let ty = shapes::describe(&self.editor, varying.ty);
        let component =
            if varying.component == 0 { String::new() } else { format!(", component {}", varying.component) };
        format!("the {} stage's {role} {name} ({ty}, at location {}{component})", self.model, varying.location)
    }
}

fn agree(producer: &mut Editor, consumer: &mut Editor, connection: &Connection) {
    let output = connection.output.variable;
    let input = connection.input.variable;
    let mut places = vec![(output, input, None)];
    for &(ours, theirs) in &connection.structs {
        let count = producer.element_count(ours).unwrap_or(0);
        places.extend((0..count).map(|member| (ours, theirs, Some(member))));
    }
    for (output, input, member) in places {
        for decoration in INTERPOLATION {
            set(producer, output, member, decoration, has(consumer, input, member, decoration));
        }
        let is_invariant = has(producer, output, member, Decoration::Invariant);
        set(consumer, input, member, Decoration::Invariant, is_invariant);
    }
}

pub(super) fn has(editor: &Editor, id: Id, member: Option<u32>, decoration: Decoration) -> bool {
    editor.decorations(id).any(|found| found.member == member && found.decoration == decoration)
}

pub(super) fn set(editor: &mut Editor, id: Id, member: Option<u32>, decoration: Decoration, is_wanted: bool) {
    let is_it = |found: view::AnyDecorate<'_>| found.member == member && found.decoration == decoration;
    editor.remove_annotations_if(id, |inst| inst.view().is_some_and(is_it));
    match member {
        _ if !is_wanted => {}
        Some(member) => editor.decorate_member(id, member, decoration, ()),
        None => editor.decorate(id, decoration, ()),
    }
}

/// Gives an input all the components of its output. Vulkan lets it have fewer, and no other API does.
pub(super) fn widen(consumer: &mut Stage, input: &mut Varying, producer: &Stage, output: Varying) {
    let whole = consumer.held_type(input.variable);
    let editor = &mut consumer.editor;
    let (component_type, old_count) = editor.lanes(input.ty);
    let Type::Vector { element, count } = producer.editor.ty(output.ty) else { return };
    if count <= old_count || producer.editor.ty(element) != editor.ty(component_type) {
        return;
    }
    let vertex_count = match editor.ty(whole) {
        Type::Array { length, .. } if whole != input.ty => Some(length),
        _ if whole != input.ty => return,
        _ => None,
    };
    let Some(pointers) = pointers_to_vector(editor, input.variable, vertex_count.is_some()) else { return };

    let narrow = input.ty;
    let wide = editor.vector_type(component_type, count);
    pointers.iter().for_each(|&pointer| point_to(editor, pointer, wide));
    if let Some(length) = vertex_count {
        let vertices = editor.intern(Op::TypeArray, Id::NONE, (wide, length));
        point_to(editor, input.variable, vertices);
    }
    for pointer in pointers {
        let loads: Vec<Inst> = editor.users(pointer).filter(|user| user.op() == Op::Load).map(Inst::from).collect();
        for load in loads {
            let mut before = editor.at(At::Before(load));
            let whole = before.load(wide, pointer);
            let part = match old_count {
                1 => before.composite_extract(narrow, whole, &[0]),
                _ => before.vector_shuffle(narrow, whole, whole, &Vec::from_iter(0..old_count)),
            };
            editor.replace(load, part);
        }
    }
    input.ty = wide;
}

fn point_to(editor: &mut Editor, pointer: Id, pointee: Id) {
    let ty = editor.pointer_type(StorageClass::Input, pointee);
    if let Some(definition) = editor.def(pointer).map(Inst::from) {
        editor.set_type(definition, ty);
    }
}

/// The pointers to an input's whole vector, if those are only loaded and indexed. A pointer to one component is not among
/// them, since it stays right as it is.
fn pointers_to_vector(editor: &Editor, variable: Id, has_vertex_index: bool) -> Option<Vec<Id>> {
    let index_count = |user: InstRef<'_>| user.view::<view::AnyAccessChain>().map_or(0, |chain| chain.indexes.len());
    let pointers = if has_vertex_index {
        editor.users(variable).all(|user| index_count(user) > 0).then_some(())?;
        editor.users(variable).filter(|&user| index_count(user) == 1).map(|chain| chain.id()).collect()
    } else {
        vec![variable]
    };
    let mut users = pointers.iter().flat_map(|&pointer| editor.users(pointer));
    users.all(|user| user.op() == Op::Load || index_count(user) > 0).then(|| pointers.clone())
}
