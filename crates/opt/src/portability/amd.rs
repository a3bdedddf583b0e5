//! Spells AMD's instructions in core ones.

use GlslOp as Glsl;
use spirv_kit_grammar::{
    AmdGcnShaderOp, AmdShaderBallotOp, AmdTrinaryMinMaxOp, ExtInstSet, Extension, GlslOp, GroupOperation, Scope,
};
use spirv_kit_ir::Cursor;

use crate::prelude::*;

const SETS: [(ExtInstSet, Extension); 3] = [
    (ExtInstSet::AmdShaderBallot, Extension::SPV_AMD_shader_ballot),
    (ExtInstSet::AmdGcnShader, Extension::SPV_AMD_gcn_shader),
    (ExtInstSet::AmdTrinaryMinMax, Extension::SPV_AMD_shader_trinary_minmax),
];

const REDUCTIONS: [(Op, Op); 8] = [
    (Op::GroupIAddNonUniformAMD, Op::GroupNonUniformIAdd),
    (Op::GroupFAddNonUniformAMD, Op::GroupNonUniformFAdd),
    (Op::GroupFMinNonUniformAMD, Op::GroupNonUniformFMin),
    (Op::GroupUMinNonUniformAMD, Op::GroupNonUniformUMin),
    (Op::GroupSMinNonUniformAMD, Op::GroupNonUniformSMin),
    (Op::GroupFMaxNonUniformAMD, Op::GroupNonUniformFMax),
    (Op::GroupUMaxNonUniformAMD, Op::GroupNonUniformUMax),
    (Op::GroupSMaxNonUniformAMD, Op::GroupNonUniformSMax),
];

pub(super) fn replace(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    for handle in editor.section(Section::Functions).handles() {
        let inst = editor.inst(handle);
        if let Some(&(_, core)) = REDUCTIONS.iter().find(|&&(amd, _)| amd == inst.op()) {
            editor.rewrite(handle, core, inst.operands().to_words());
            require(editor, Capability::GroupNonUniformArithmetic);
            continue;
        }
        let Some((set, number)) = inst.ext_inst() else { continue };
        let ty = inst.ty();
        // None of these has more than three arguments.
        let given = inst.fields::<view::AnyExtInst>().arguments;
        let arguments @ [first, _, _]: [Id; 3] =
            std::array::from_fn(|index| given.get(index).copied().unwrap_or_default());
        let mut code = Code { editor, at: At::Before(handle), ty };
        let value = match set {
            ExtInstSet::AmdShaderBallot => code.ballot(AmdShaderBallotOp(number), arguments),
            ExtInstSet::AmdGcnShader => code.gcn(AmdGcnShaderOp(number), first),
            ExtInstSet::AmdTrinaryMinMax => code.trinary(AmdTrinaryMinMaxOp(number), arguments),
            _ => continue,
        };
        let value =
            value.ok_or_else(|| Error::unsupported(editor.inst(handle), "this instruction has no core form"))?;
        editor.copy_decorations(editor.inst(handle).id(), value);
        editor.replace(handle, value);
    }
    let needs_groups = |inst: InstRef<'_>| {
        inst.op().info().is_some_and(|info| info.requirements().capabilities().contains(&Capability::Groups))
    };
    // In a shader it is AMD's extension that brings this capability.
    let keeps_groups = editor.section(Section::Functions).any(needs_groups);
    if !keeps_groups && editor.features().has_extension(Extension::SPV_AMD_shader_ballot) {
        editor.remove_capability(Capability::Groups);
    }
    for (set, extension) in SETS {
        editor.remove_if(Section::Imports, |inst| {
            inst.view::<view::ExtInstImport>().is_some_and(|import| import.name == set.import_name().as_bytes())
        });
        if !keeps_groups || set != ExtInstSet::AmdShaderBallot {
            editor.remove_extension(extension);
        }
    }
    Ok(())
}

/// Subgroup operations came with SPIR-V 1.3.
fn require(editor: &mut Editor, subgroup_capability: Capability) {
    editor.add_capability(subgroup_capability);
    editor.set_version(editor.version().max(Version::V1_3));
}

/// Writes the code for one instruction, whose result has the type `ty`.
struct Code<'e> {
    editor: &'e mut Editor,
    at: At,
    ty: Id,
}

impl Code<'_> {
    /// The typed methods, at the place of the instruction.
    fn here(&mut self) -> Cursor<'_> {
        self.editor.at(self.at)
    }

    fn glsl(&mut self, op: GlslOp, ty: Id, arguments: &[Id]) -> Id {
        self.editor.add_glsl(self.at, op, ty, arguments)
    }

    /// A select whose scalar condition is repeated for each component, which every version accepts.
    fn select(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
        let ty = self.editor.type_of(if_true);
        if let Type::Vector { count, .. } = self.editor.ty(ty) {
            let bools = self.editor.vector_type(self.editor.type_of(condition), count);
            condition = self.here().composite_construct(bools, &vec![condition; count as usize]);
        }
        self.here().select(ty, condition, if_true, if_false)
    }

    fn trinary(&mut self, op: AmdTrinaryMinMaxOp, [x, y, z]: [Id; 3]) -> Option<Id> {
        use AmdTrinaryMinMaxOp as Amd;
        let (min, max) = match op {
            Amd::FMin3AMD | Amd::FMax3AMD | Amd::FMid3AMD => (Glsl::FMin, Glsl::FMax),
            Amd::UMin3AMD | Amd::UMax3AMD | Amd::UMid3AMD => (Glsl::UMin, Glsl::UMax),
            Amd::SMin3AMD | Amd::SMax3AMD | Amd::SMid3AMD => (Glsl::SMin, Glsl::SMax),
            _ => return None,
        };
        let ty = self.ty;
        let mut pair = |op, first, second| self.glsl(op, ty, &[first, second]);
        Some(match op {
            Amd::FMin3AMD | Amd::UMin3AMD | Amd::SMin3AMD => {
                [y, z].into_iter().fold(x, |least, next| pair(min, least, next))
            }
            Amd::FMax3AMD | Amd::UMax3AMD | Amd::SMax3AMD => {
                [y, z].into_iter().fold(x, |greatest, next| pair(max, greatest, next))
            }
            // The median is `x` clamped between the other two.
            _ => {
                let low = pair(min, y, z);
                let high = pair(max, y, z);
                let raised = pair(max, x, low);
                pair(min, raised, high)
            }
        })
    }

    fn ballot(&mut self, op: AmdShaderBallotOp, [data, second, third]: [Id; 3]) -> Option<Id> {
        require(self.editor, Capability::GroupNonUniformBallot);
        let [subgroup, zero, three, full] =
            [Scope::Subgroup.0, 0, 3, u32::MAX].map(|value| self.editor.u32_constant(value));
        let ty = self.ty;
        let uint = self.editor.int_type(32, false);
        let ballot = self.editor.vector_type(uint, 4);
        let count_below = |code: &mut Self, bits| {
            code.here().group_non_uniform_ballot_bit_count(uint, subgroup, GroupOperation::ExclusiveScan, bits)
        };
        if op == AmdShaderBallotOp::MbcntAMD {
            // The mask becomes the low words of a ballot.
            let is_wide = |code: &Self, ty| matches!(code.editor.ty(ty), Type::Int { width: 64, .. });
            let words = if is_wide(self, self.editor.type_of(data)) { 2 } else { 1 };
            let low_type = self.editor.vector_type(uint, words);
            let mut constituents = vec![self.here().bitcast(low_type, data)];
            constituents.extend(std::iter::repeat_n(zero, 4 - words as usize));
            let bits = self.here().composite_construct(ballot, &constituents);
            let count = count_below(self, bits);
            return Some(if is_wide(self, ty) {
                self.here().u_convert(ty, count)
            } else {
                self.here().bitcast(ty, count)
            });
        }
        // Counting gives the invocation's index without a built-in, which each stage would have to declare its own way.
        let everyone = self.editor.composite_constant(ballot, &[full; 4]);
        let own = count_below(self, everyone);
        let source = match op {
            AmdShaderBallotOp::WriteInvocationAMD => {
                let bool = self.editor.bool_type();
                let is_written = self.here().i_equal(bool, own, third);
                return Some(self.select(is_written, second, data));
            }
            // The second argument has an offset within the quad for each of its invocations.
            AmdShaderBallotOp::SwizzleInvocationsAMD => {
                let mut code = self.here();
                let in_quad = code.bitwise_and(uint, own, three);
                let quad = code.bitwise_xor(uint, own, in_quad);
                let offset = code.vector_extract_dynamic(uint, second, in_quad);
                code.i_add(uint, quad, offset)
            }
            // The second argument has three masks for the index within a group of 32.
            AmdShaderBallotOp::SwizzleInvocationsMaskedAMD => {
                let [and, or, xor] = [0, 1, 2].map(|index| self.here().composite_extract(uint, second, &[index]));
                let group = self.editor.u32_constant(!31);
                let mut code = self.here();
                let and = code.bitwise_or(uint, and, group);
                let index = code.bitwise_and(uint, own, and);
                let index = code.bitwise_or(uint, index, or);
                code.bitwise_xor(uint, index, xor)
            }
            _ => return None,
        };
        // AMD's swizzles read zero from an inactive invocation, where a shuffle is undefined.
        require(self.editor, Capability::GroupNonUniformShuffle);
        let yes = self.editor.bool_constant(true);
        let nothing = self.editor.null_constant(ty);
        let bool = self.editor.bool_type();
        let mut code = self.here();
        let active = code.group_non_uniform_ballot(ballot, subgroup, yes);
        let is_active = code.group_non_uniform_ballot_bit_extract(bool, subgroup, active, source);
        let shuffled = code.group_non_uniform_shuffle(ty, subgroup, data, source);
        Some(self.select(is_active, shuffled, nothing))
    }

    fn gcn(&mut self, op: AmdGcnShaderOp, direction: Id) -> Option<Id> {
        let ty = self.ty;
        if op == AmdGcnShaderOp::TimeAMD {
            self.editor.add_capability(Capability::ShaderClockKHR);
            self.editor.add_extension(Extension::SPV_KHR_shader_clock);
            let subgroup = self.editor.u32_constant(Scope::Subgroup.0);
            return Some(self.here().read_clock_khr(ty, subgroup));
        }
        let float = self.editor.float_type(32);
        let constant = |code: &mut Self, value: f32| code.editor.scalar_constant(float, value.to_bits().into());
        // The face is that of the longest axis, with ties going to Z and then to Y.
        let axes @ [x, _, z] = [0, 1, 2].map(|axis| self.here().composite_extract(float, direction, &[axis]));
        let [size_x, size_y, size_z] = axes.map(|axis| self.glsl(Glsl::FAbs, float, &[axis]));
        let zero = constant(self, 0.0);
        let bool = self.editor.bool_type();
        let is_negative = axes.map(|axis| self.here().f_ord_less_than(bool, axis, zero));
        let flat = self.glsl(Glsl::FMax, float, &[size_x, size_y]);
        let is_z = self.here().f_ord_greater_than_equal(bool, size_z, flat);
        let is_y = self.here().f_ord_greater_than_equal(bool, size_y, size_x);
        // Chooses from values for +X, -X, +Y, -Y, +Z and -Z.
        let by_face = |code: &mut Self, faces: [Id; 6]| {
            let [x, y, z] = [0, 1, 2].map(|axis| code.select(is_negative[axis], faces[axis * 2 + 1], faces[axis * 2]));
            let flat = code.select(is_y, y, x);
            code.select(is_z, z, flat)
        };
        match op {
            AmdGcnShaderOp::CubeFaceIndexAMD => {
                let indices = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|index| constant(self, index));
                Some(by_face(self, indices))
            }
            AmdGcnShaderOp::CubeFaceCoordAMD => {
                let [minus_x, minus_y, minus_z] = axes.map(|axis| self.here().f_negate(float, axis));
                let major = self.glsl(Glsl::FMax, float, &[size_z, flat]);
                let side = self.here().f_add(float, major, major);
                let half = constant(self, 0.5);
                // What runs along the first and along the second coordinate on each face.
                let across = [[minus_z, z, x, x, x, minus_x], [minus_y, minus_y, z, minus_z, minus_y, minus_y]];
                let coordinates = across.map(|faces| {
                    let offset = by_face(self, faces);
                    let share = self.here().f_div(float, offset, side);
                    self.here().f_add(float, share, half)
                });
                Some(self.here().composite_construct(ty, &coordinates))
            }
            _ => None,
        }
    }
}
