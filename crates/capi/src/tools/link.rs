//! Linking.

use spirv_kit::link::{self, Input, VariantTable};
use spirv_kit::{Diagnose, binary};

use super::context::{Context, DiagnosticOut, call};
use super::messages::Failure;
use super::validate::read;
use super::{Binary, Status, binary_of};
use crate::boundary::{Array, Out, Text, object, setters};

/// `spv_kit_link_input_t`
#[repr(C)]
struct CInput {
    words: Array<u32>,
    count: usize,
    name: Text,
}

#[derive(Default)]
struct Options {
    link: link::Options,
    targets: Option<Vec<u8>>,
    architectures: Option<Vec<u8>>,
    needs_capabilities: bool,
}

fn table(text: &Text) -> Option<Vec<u8>> {
    text.bytes().filter(|bytes| !bytes.is_empty()).map(<[u8]>::to_vec)
}

object!(Options: spvKitLinkerOptionsCreate, spvKitLinkerOptionsDestroy);

setters! { Options:
    spvKitLinkerOptionsSetCreateLibrary(on: bool) link.create_library = on;
    spvKitLinkerOptionsSetVerifyIds(on: bool) link.verify_ids = on;
    spvKitLinkerOptionsSetAllowPartialLinkage(on: bool) link.allow_partial_linkage = on;
    spvKitLinkerOptionsSetUseHighestVersion(on: bool) link.use_highest_version = on;
    spvKitLinkerOptionsSetAllowPointerMismatch(on: bool) link.allow_pointer_mismatch = on;
    spvKitLinkerOptionsSetOnlyNeeded(on: bool) link.only_needed = on;
    spvKitLinkerOptionsSetVariantTargets(csv: Text) targets = table(&csv);
    spvKitLinkerOptionsSetVariantArchitectures(csv: Text) architectures = table(&csv);
    spvKitLinkerOptionsSetVariantCapabilities(on: bool) needs_capabilities = on;
}

fn run(context: &Context, given: &[CInput], options: &Options) -> Result<Vec<u32>, Failure> {
    let named = |(index, input): (usize, &CInput)| {
        let name = input.name.string().unwrap_or_else(|| format!("input {}", index + 1));
        // SAFETY: the two fields belong together.
        let module = unsafe { read(&input.words, input.count) };
        let blame = |failure: Failure| {
            Failure::saying(
                Status::BINARY,
                format!("{name}: {}", String::from_iter(failure.messages.into_iter().map(|message| message.text))),
            )
        };
        Ok((module.map_err(blame)?, name))
    };
    let modules = given.iter().enumerate().map(named).collect::<Result<Vec<_>, Failure>>()?;
    let mut inputs: Vec<_> = modules.iter().map(|(module, name)| Input::new(name, module)).collect();
    let mut settings = options.link.clone();
    settings.target_env = context.env;
    settings.function_variants =
        options.needs_capabilities || options.targets.is_some() || options.architectures.is_some();
    inputs.iter_mut().for_each(|input| input.variant.needs_capabilities = options.needs_capabilities);
    for (table, name, text) in [
        (VariantTable::Targets, "the targets", &options.targets),
        (VariantTable::Architectures, "the architectures", &options.architectures),
    ] {
        text.iter()
            .try_for_each(|text| table.read(name, text, &mut inputs))
            .map_err(|error| Failure::new(Status::VARIANTS, error.into_diagnostics()))?;
    }
    let linked =
        link::link(&inputs, &settings).map_err(|error| Failure::new(Status::BINARY, error.into_diagnostics()))?;
    linked.warnings.into_iter().for_each(|warning| context.consumer.send(&warning.into()));
    Ok(binary::write(&linked.module))
}

#[unsafe(no_mangle)]
extern "C" fn spvKitLink(
    context: Option<&Context>,
    inputs: Array<CInput>,
    count: usize,
    options: Option<&Options>,
    out: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |context| {
        // SAFETY: `count` is the array's own.
        let inputs = unsafe { inputs.items(count) }.ok_or_else(|| Failure::null("the inputs"))?;
        let out = out.ok_or_else(|| Failure::null("the linked module"))?;
        out.write(binary_of(run(context, inputs, options.unwrap_or(&Options::default()))?));
        Ok(())
    })
}
