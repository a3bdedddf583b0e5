//! Spells AMD's instructions in core ones.

use GlslOp as Glsl;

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
        let ([_, _, arguments @ ..], ty) = (inst.ids::<5>(), inst.ty());
        let mut code = Code { editor, at: At::Before(handle), ty };
        let value = match set {
            ExtInstSet::AmdShaderBallot => code.ballot(AmdShaderBallotOp(number), arguments),
            ExtInstSet::AmdGcnShader => code.gcn(AmdGcnShaderOp(number), arguments[0]),
            ExtInstSet::AmdTrinaryMinMax => code.trinary(number, arguments),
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
        editor.remove_if(Section::Imports, |inst| inst.string_at(0) == set.import_name().as_bytes());
        if !keeps_groups || set != ExtInstSet::AmdShaderBallot {
            editor.remove_extension(extension);
        }
    }
    Ok(())
}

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
    fn value<M>(&mut self, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        self.editor.add_value(self.at, op, ty, operands)
    }

    fn glsl(&mut self, op: GlslOp, ty: Id, arguments: &[Id]) -> Id {
        self.editor.add_glsl(self.at, op, ty, arguments)
    }

    fn test<M>(&mut self, op: Op, operands: impl Operands<M>) -> Id {
        let bool = self.editor.bool_type();
        self.value(op, bool, operands)
    }

    fn uint<M>(&mut self, op: Op, operands: impl Operands<M>) -> Id {
        let uint = self.editor.int_type(32, false);
        self.value(op, uint, operands)
    }

    fn uints(&mut self, count: u32) -> Id {
        let uint = self.editor.int_type(32, false);
        self.editor.vector_type(uint, count)
    }

    fn select(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
        let ty = self.editor.type_of(if_true);
        if let Type::Vector { count, .. } = self.editor.ty(ty) {
            let bools = self.editor.vector_type(self.editor.type_of(condition), count);
            condition = self.value(Op::CompositeConstruct, bools, vec![condition; count as usize]);
        }
        self.value(Op::Select, ty, (condition, if_true, if_false))
    }

    /// The set counts through minimum, maximum and median, and for each through float, unsigned and signed.
    fn trinary(&mut self, number: u32, [x, y, z]: [Id; 3]) -> Option<Id> {
        let (index, ty) = (number.checked_sub(1)? as usize, self.ty);
        let [min, max] = [[Glsl::FMin, Glsl::FMax], [Glsl::UMin, Glsl::UMax], [Glsl::SMin, Glsl::SMax]][index % 3];
        let mut pair = |op, first, second| self.glsl(op, ty, &[first, second]);
        match index / 3 {
            0 => Some([y, z].into_iter().fold(x, |least, next| pair(min, least, next))),
            1 => Some([y, z].into_iter().fold(x, |greatest, next| pair(max, greatest, next))),
            2 => {
                let (low, high) = (pair(min, y, z), pair(max, y, z));
                let raised = pair(max, x, low);
                Some(pair(min, raised, high))
            }
            _ => None,
        }
    }

    fn ballot(&mut self, op: AmdShaderBallotOp, [data, second, third]: [Id; 3]) -> Option<Id> {
        require(self.editor, Capability::GroupNonUniformBallot);
        let [subgroup, zero, three, full] =
            [Scope::Subgroup.0, 0, 3, u32::MAX].map(|value| self.editor.u32_constant(value));
        let ballot = self.uints(4);
        let count_below = |code: &mut Self, bits| {
            code.uint(Op::GroupNonUniformBallotBitCount, (subgroup, GroupOperation::ExclusiveScan, bits))
        };
        if op == AmdShaderBallotOp::MbcntAMD {
            let is_wide = |code: &Self, ty| matches!(code.editor.ty(ty), Type::Int { width: 64, .. });
            let words = if is_wide(self, self.editor.type_of(data)) { 2 } else { 1 };
            let low = self.uints(words);
            let low = self.value(Op::Bitcast, low, data);
            let bits = self.value(Op::CompositeConstruct, ballot, (low, vec![zero; 4 - words as usize]));
            let count = count_below(self, bits);
            return Some(self.value(if is_wide(self, self.ty) { Op::UConvert } else { Op::Bitcast }, self.ty, count));
        }
        // Counting gives the invocation's index without a built-in, which each stage would have to declare its own way.
        let everyone = self.editor.composite_constant(ballot, &[full; 4]);
        let own = count_below(self, everyone);
        let source = match op {
            AmdShaderBallotOp::WriteInvocationAMD => {
                let is_written = self.test(Op::IEqual, (own, third));
                return Some(self.select(is_written, second, data));
            }
            AmdShaderBallotOp::SwizzleInvocationsAMD => {
                let lane = self.uint(Op::BitwiseAnd, (own, three));
                let quad = self.uint(Op::BitwiseXor, (own, lane));
                let offset = self.uint(Op::VectorExtractDynamic, (second, lane));
                self.uint(Op::IAdd, (quad, offset))
            }
            AmdShaderBallotOp::SwizzleInvocationsMaskedAMD => {
                let [and, or, xor] = [0, 1, 2].map(|lane: u32| self.uint(Op::CompositeExtract, (second, lane)));
                let group = self.editor.u32_constant(!31);
                let and = self.uint(Op::BitwiseOr, (and, group));
                let steps = [(Op::BitwiseAnd, and), (Op::BitwiseOr, or), (Op::BitwiseXor, xor)];
                steps.into_iter().fold(own, |index, (op, mask)| self.uint(op, (index, mask)))
            }
            _ => return None,
        };
        require(self.editor, Capability::GroupNonUniformShuffle);
        let (yes, nothing) = (self.editor.bool_constant(true), self.editor.null_constant(self.ty));
        let active = self.value(Op::GroupNonUniformBallot, ballot, (subgroup, yes));
        let is_active = self.test(Op::GroupNonUniformBallotBitExtract, (subgroup, active, source));
        let shuffled = self.value(Op::GroupNonUniformShuffle, self.ty, (subgroup, data, source));
        Some(self.select(is_active, shuffled, nothing))
    }

    fn gcn(&mut self, op: AmdGcnShaderOp, direction: Id) -> Option<Id> {
        if op == AmdGcnShaderOp::TimeAMD {
            self.editor.add_capability(Capability::ShaderClockKHR);
            self.editor.add_extension(Extension::SPV_KHR_shader_clock);
            let subgroup = self.editor.u32_constant(Scope::Subgroup.0);
            return Some(self.value(Op::ReadClockKHR, self.ty, subgroup));
        }
        let float = self.editor.float_type(32);
        let constant = |code: &mut Self, value: f32| code.editor.scalar_constant(float, value.to_bits().into());
        let axes @ [x, _, z] = [0, 1, 2].map(|lane: u32| self.value(Op::CompositeExtract, float, (direction, lane)));
        let sizes = axes.map(|axis| self.glsl(Glsl::FAbs, float, &[axis]));
        let zero = constant(self, 0.0);
        let is_negative = axes.map(|axis| self.test(Op::FOrdLessThan, (axis, zero)));
        let flat = self.glsl(Glsl::FMax, float, &sizes[..2]);
        let is_z = self.test(Op::FOrdGreaterThanEqual, (sizes[2], flat));
        let is_y = self.test(Op::FOrdGreaterThanEqual, (sizes[1], sizes[0]));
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
                let [minus_x, minus_y, minus_z] = axes.map(|axis| self.value(Op::FNegate, float, axis));
                let major = self.glsl(Glsl::FMax, float, &[sizes[2], flat]);
                let (side, half) = (self.value(Op::FAdd, float, (major, major)), constant(self, 0.5));
                let across = [[minus_z, z, x, x, x, minus_x], [minus_y, minus_y, z, minus_z, minus_y, minus_y]];
                let coordinates = across.map(|faces| {
                    let offset = by_face(self, faces);
                    let share = self.value(Op::FDiv, float, (offset, side));
                    self.value(Op::FAdd, float, (share, half))
                });
                Some(self.value(Op::CompositeConstruct, self.ty, coordinates))
            }
            _ => None,
        }
    }
}
