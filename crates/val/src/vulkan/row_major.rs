//! Physical pointers into row-major matrices. The type of such a pointer does not say that a column is spread out.

use hashbrown::HashMap;
use spirv_kit_grammar::{AddressingModel, Decoration, Op, StorageClass};
use spirv_kit_ir::Id;

use crate::context::{Context, Form};
use crate::ids::is_non_semantic;
use crate::memory::chains::Chain;

rules! {
    /// Under Vulkan, a PhysicalStorageBuffer pointer into a `RowMajor` matrix is only loaded from and stored to. Load
    /// the value, and pass that.
    ROW_MAJOR_POINTER = "PhysicalStorageBuffer64-04709", warning;
}

/// Where a pointer is, with regard to a row-major member.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Elsewhere,
    /// At the matrix, or at an array of them.
    AtMatrix,
    InMatrix,
}

pub(super) fn check(cx: &Context) {
    if cx.addressing != AddressingModel::PhysicalStorageBuffer64
        || !cx.all_decorations().iter().any(|each| each.kind == Decoration::RowMajor)
    {
        return;
    }
    let mut places: HashMap<Id, Place> = HashMap::new();
    for inst in cx.insts().filter(|inst| inst.block().is_some()) {
        if let Some(chain) = Chain::of(cx, inst) {
            if cx.value_type(chain.base).storage == Some(StorageClass::PhysicalStorageBuffer) {
                let start = places.get(&chain.base).copied().unwrap_or(Place::Elsewhere);
                places.insert(inst.id(), follow(cx, &chain, start));
            }
            continue;
        }
        if inst.is_debug_info() || is_non_semantic(inst) {
            continue;
        }
        // The pointer that a load or store goes through is its first id, and the only one that may lead into a matrix.
        let accessed = usize::from(is!(inst.op(), Op::{Load | Store}));
        let mut others = inst.id_operands().skip(accessed).map(|(_, id)| id);
        if let Some(pointer) = others.find(|id| places.get(id) == Some(&Place::InMatrix)) {
            let shown = cx.show(pointer);
            let _ =
                fail!(cx, inst, ROW_MAJOR_POINTER, "{} uses {shown}, which points into a RowMajor matrix", inst.op());
        }
    }
}

/// Where a chain leads from a base at this place.
fn follow(cx: &Context, chain: &Chain, mut place: Place) -> Place {
    let mut ty = cx.type_info(chain.start);
    for &index in chain.indexes {
        let member = cx.u32_value(index).unwrap_or(0);
        if ty.is_struct() {
            let is_row_major = cx.member_decoration(ty.id, member, Decoration::RowMajor).is_some();
            place = if is_row_major { Place::AtMatrix } else { Place::Elsewhere };
        } else if ty.form == Form::Matrix && place == Place::AtMatrix {
            place = Place::InMatrix;
        }
        ty = cx.type_info(cx.element_type(ty.id, member).unwrap_or(Id::NONE));
    }
    place
}
