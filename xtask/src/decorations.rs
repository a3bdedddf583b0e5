//! `cargo xtask decorations`: looks for guarantees that the optimizer lost on the corpus. No run could show these.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use spirv_kit::grammar::{Capability, Decoration, Op, StorageClass};
use spirv_kit::ir::{Editor, Id, InstRef, Section, Type, view};
use spirv_kit::opt::{Pass, Pipeline, passes};
use spirv_kit::{Module, binary};
use spirv_kit_bench::corpus::{self, Entry};

/// A result that keeps its id and its opcode must keep these.
const GUARANTEES: &[Decoration] = &[
    Decoration::NoContraction,
    Decoration::FPRoundingMode,
    Decoration::Invariant,
    Decoration::Volatile,
    Decoration::Coherent,
    Decoration::Aliased,
    Decoration::AliasedPointer,
    Decoration::FuncParamAttr,
];
/// It must not gain these, which allow a driver more.
const LICENCES: &[Decoration] = &[
    Decoration::RelaxedPrecision,
    Decoration::FPFastMathMode,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::Restrict,
];

pub(crate) fn run() -> Result<()> {
    let entries = corpus::entries()?;
    let mut failures = 0;
    for pass in [passes::performance(), passes::size(), passes::legalize_hlsl()] {
        let pipeline = Pipeline::new().then(pass.clone());
        let fails = |entry: &&Entry| {
            entry
                .words()
                .and_then(|words| check(binary::read(&words)?, &pipeline))
                .inspect_err(|error| println!("  {}: {error:#}", entry.file))
                .is_err()
        };
        let failed = entries.par_iter().filter(fails).count();
        println!("{}: {} modules, {failed} lost a guarantee", pass.name(), entries.len());
        failures += failed;
    }
    ensure!(failures == 0, "the optimizer lost decorations");
    Ok(())
}

fn check(module: Module, pipeline: &Pipeline) -> Result<()> {
    let after = Editor::new(pipeline.apply(module.clone())?);
    let before = Editor::new(module);
    check_survivors(&before, &after)?;
    check_non_uniform(&before, &after)?;
    check_precise(before, pipeline)
}

fn check_survivors(before: &Editor, after: &Editor) -> Result<()> {
    for inst in after.insts().filter(|inst| inst.id() != Id::NONE && before.op_of(inst.id()) == inst.op()) {
        let id = inst.id();
        let has = |editor: &Editor, decoration| editor.decorations(id).any(|found| found.decoration == decoration);
        // A struct may lose a member that nothing reads, and with it that member's decorations.
        let has_lost_members = inst.op() == Op::TypeStruct && before.element_count(id) != after.element_count(id);
        if let Some(lost) =
            GUARANTEES.iter().find(|&&found| has(before, found) && !has(after, found) && !has_lost_members)
        {
            bail!("`{inst:?}` lost {lost}");
        }
        if let Some(gained) = LICENCES.iter().find(|&&found| !has(before, found) && has(after, found)) {
            bail!("`{inst:?}` gained {gained}");
        }
    }
    Ok(())
}

/// Where every run-time use of a descriptor array was marked `NonUniform`, every one still is.
fn check_non_uniform(before: &Editor, after: &Editor) -> Result<()> {
    let marked_before = are_uses_non_uniform(before);
    for (array, is_marked) in are_uses_non_uniform(after) {
        ensure!(is_marked || marked_before.get(&array) != Some(&true), "a use of the array {array} lost NonUniform");
    }
    Ok(())
}

/// For each descriptor array with a run-time index, whether all operands that are used for an access are `NonUniform`.
fn are_uses_non_uniform(editor: &Editor) -> BTreeMap<Id, bool> {
    let mut array_of = HashMap::<Id, Id>::new();
    let mut are_marked = BTreeMap::new();
    for inst in editor.section(Section::Functions).filter(|inst| !inst.is_debug_info()) {
        if let Some(chain) = inst.view::<view::AnyAccessChain<'_>>()
            && is_descriptor_array(editor, chain.base)
            && chain.indexes.first().is_some_and(|&index| !editor.op_of(index).is_constant())
        {
            array_of.insert(inst.id(), chain.base);
            continue;
        }
        let used: Vec<(Id, Id)> = inst.id_operands().filter_map(|(_, id)| Some((id, *array_of.get(&id)?))).collect();
        let gives_handle = matches!(
            editor.ty(inst.ty()),
            Type::Image(_) | Type::Sampler | Type::SampledImage { .. } | Type::Pointer { .. }
        );
        for (operand, array) in used {
            if gives_handle {
                array_of.insert(inst.id(), array);
            } else {
                *are_marked.entry(array).or_insert(true) &= editor.has_decoration(operand, Decoration::NonUniform);
            }
        }
    }
    are_marked
}

fn is_descriptor_array(module: &Module, id: Id) -> bool {
    use StorageClass as Class;
    let Type::Pointer { class, pointee } = module.value_type(id) else { return false };
    module.op_of(id) == Op::Variable
        && matches!(class, Class::UniformConstant | Class::Uniform | Class::StorageBuffer)
        && matches!(module.ty(pointee), Type::Array { .. } | Type::RuntimeArray { .. })
}

fn can_contract(inst: &InstRef<'_>) -> bool {
    matches!(inst.op(), Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot)
        || (Op::VectorTimesScalar..=Op::OuterProduct).contains(&inst.op())
}

/// Few modules use `precise`, so all arithmetic is made so. Then whatever the optimizer makes of it must be so too.
fn check_precise(mut editor: Editor, pipeline: &Pipeline) -> Result<()> {
    // Under these, a module says with fast-math flags what it allows.
    let capabilities = [Capability::FloatControls2, Capability::Kernel];
    if editor.features().has_any_capability(&capabilities) {
        return Ok(());
    }
    let is_float_step = |inst: &InstRef<'_>| can_contract(inst) || inst.op() == Op::FNegate;
    let steps: Vec<Id> = editor.insts().filter(is_float_step).map(InstRef::id).collect();
    for id in steps {
        if !editor.has_decoration(id, Decoration::NoContraction) {
            editor.decorate(id, Decoration::NoContraction, ());
        }
    }
    let after = Editor::new(pipeline.apply(editor.finish()?)?);
    match after.insts().filter(can_contract).find(|inst| !after.has_decoration(inst.id(), Decoration::NoContraction)) {
        Some(inst) => bail!("with all arithmetic precise, `{inst:?}` is not"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use spirv_kit::opt::{Context, Error};

    use super::*;

    const SHADER: &str = r#"OpCapability Shader OpCapability ShaderNonUniform OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpDecorate %buffers Coherent OpDecorate %slot NonUniform
        %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %two = OpConstant %uint 2 %block = OpTypeStruct %float %array = OpTypeArray %block %two
        %array_pointer = OpTypePointer StorageBuffer %array %pointer = OpTypePointer StorageBuffer %float
        %buffers = OpVariable %array_pointer StorageBuffer
        %main = OpFunction %void None %action %entry = OpLabel %index = OpIAdd %uint %zero %zero
        %slot = OpAccessChain %pointer %buffers %index %zero %x = OpLoad %float %slot %square = OpFMul %float %x %x
        OpStore %slot %square OpReturn OpFunctionEnd"#;

    /// Takes a decoration off every instruction with an opcode, or puts it on.
    struct Toggle(Op, Decoration);

    impl Pass for Toggle {
        fn name(&self) -> &str {
            "toggle"
        }

        fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
            let Self(op, decoration) = *self;
            for id in Vec::from_iter(cx.insts().filter(|inst| inst.op() == op).map(InstRef::id)) {
                match LICENCES.contains(&decoration) {
                    true => cx.decorate(id, decoration, ()),
                    false => cx.undecorate(id, decoration),
                }
            }
            Ok(())
        }
    }

    #[test]
    fn each_kind_of_loss_is_found() {
        let module = binary::read(&spirv_kit::text::assemble(SHADER, &Default::default()).unwrap()).unwrap();
        check(module.clone(), &Pipeline::new()).unwrap();
        for (wrong, complaint) in [
            (Toggle(Op::Variable, Decoration::Coherent), "lost Coherent"),
            (Toggle(Op::AccessChain, Decoration::NonUniform), "lost NonUniform"),
            (Toggle(Op::FMul, Decoration::RelaxedPrecision), "gained RelaxedPrecision"),
            (Toggle(Op::FMul, Decoration::NoContraction), "with all arithmetic precise"),
        ] {
            let error = check(module.clone(), &Pipeline::new().then(wrong)).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
