//! Translation beside SPIRV-Cross: from words to text, with no validation or optimization on either side.

use std::hint::black_box;

use anyhow::Result;
use spirv_kit::{Module, binary, cross};
use spirv_kit_bench::corpus;

use crate::chart::SpeedUp;
use crate::{Selection, allows, side_by_side};

pub(crate) struct Translation {
    pub(crate) tool: &'static str,
    /// The name under which the manifest lists the modules to measure.
    pub(crate) target: &'static str,
    /// Its name in the chart, if it is there.
    title: Option<&'static str>,
    ours: fn(&Module) -> Result<String, cross::Error>,
}

/// SPIRV-Cross has no WGSL, so only naga is timed beside this target.
pub(crate) const WEBGPU: &str = "webgpu";

pub(crate) const TRANSLATIONS: &[Translation] = &[
    Translation { tool: "glsl", target: "vulkan-glsl", title: Some("To GLSL"), ours: |module| glsl(module, 460, true) },
    Translation { tool: "glsl", target: "glsl450", title: None, ours: |module| glsl(module, 450, false) },
    Translation { tool: "hlsl", target: "hlsl50", title: Some("To HLSL"), ours: hlsl },
    Translation { tool: "msl", target: "msl30", title: Some("To MSL"), ours: msl },
    Translation { tool: "wgsl", target: WEBGPU, title: None, ours: wgsl },
];

fn hlsl(module: &Module) -> Result<String, cross::Error> {
    let mut options = cross::HlslOptions::default();
    options.shader_model = Some(spirv_kit::cross::ShaderModel::V5_0);
    options.point_size_compat = true;
    options.point_coord_compat = true;
    Ok(cross::hlsl(module, &options)?.source)
}

fn glsl(module: &Module, version: u32, vulkan_semantics: bool) -> Result<String, cross::Error> {
    let mut options = cross::GlslOptions::default();
    (options.version, options.vulkan_semantics) = (Some(version), vulkan_semantics);
    Ok(cross::glsl(module, &options)?.source)
}

fn msl(module: &Module) -> Result<String, cross::Error> {
    let mut options = cross::MslOptions::default();
    options.version = 30000;
    Ok(cross::msl(module, &options)?.source)
}

fn wgsl(module: &Module) -> Result<String, cross::Error> {
    Ok(cross::wgsl(module, &Default::default())?.source)
}

impl Translation {
    pub(crate) fn ours(&self, words: &[u32]) -> bool {
        binary::read(words).is_ok_and(|module| black_box((self.ours)(&module)).is_ok())
    }
}

/// Whether SPIRV-Cross translates a module.
#[cfg(feature = "spirv-cross")]
fn peer(target: &str, words: &[u32]) -> bool {
    use spirv_cross2::compile::CompilableTarget;
    use spirv_cross2::compile::glsl::GlslVersion;
    use spirv_cross2::compile::hlsl::HlslShaderModel;
    use spirv_cross2::{Compiler, Module, SpirvCrossError, targets};

    let glsl = |version, vulkan_semantics| -> Result<bool, SpirvCrossError> {
        let mut compiler = Compiler::<targets::Glsl>::new(Module::from_words(words))?;
        let mut options = targets::Glsl::options();
        (options.version, options.vulkan_semantics) = (version, vulkan_semantics);
        if !vulkan_semantics {
            let proof = compiler.create_dummy_sampler_for_combined_images()?;
            compiler.build_combined_image_samplers(proof)?;
        }
        Ok(black_box(compiler.compile(&options)).is_ok())
    };
    let msl = || -> Result<bool, SpirvCrossError> {
        let mut options = targets::Msl::options();
        options.version = spirv_cross2::compile::msl::MslVersion::new(3, 0, 0);
        Ok(black_box(Compiler::<targets::Msl>::new(Module::from_words(words))?.compile(&options)).is_ok())
    };
    let hlsl = || -> Result<bool, SpirvCrossError> {
        let mut options = targets::Hlsl::options();
        options.shader_model = HlslShaderModel::ShaderModel5_0;
        (options.point_size_compat, options.point_coord_compat) = (true, true);
        Ok(black_box(Compiler::<targets::Hlsl>::new(Module::from_words(words))?.compile(&options)).is_ok())
    };
    match target {
        "hlsl50" => hlsl(),
        "vulkan-glsl" => glsl(GlslVersion::Glsl460, true),
        "glsl450" => glsl(GlslVersion::Glsl450, false),
        "msl30" => msl(),
        _ => Ok(false),
    }
    .unwrap_or(false)
}

#[cfg(feature = "spirv-cross")]
const PEER: Option<fn(&str, &[u32]) -> bool> = Some(peer);
#[cfg(not(feature = "spirv-cross"))]
const PEER: Option<fn(&str, &[u32]) -> bool> = None;

pub(crate) fn run(selection: &Selection) -> Result<Vec<SpeedUp>> {
    let mut speed_ups = Vec::new();
    let peer = PEER.filter(|_| !selection.ours_only);
    println!("\nTranslation in process, best of {}, on the modules that both sides translate.", selection.passes);
    println!(
        "{:12}{:10}{:>8}{:>16}{:>16}{:>10}",
        "target", "set", "modules", "our ns/inst", "peer's ns/inst", "speed-up"
    );
    for row in TRANSLATIONS.iter().filter(|row| allows(&selection.tool, row.tool)) {
        let peer = peer.filter(|_| row.target != WEBGPU);
        for (set, large) in selection.sets() {
            let mut entries = selection.entries(large)?;
            entries.retain(|entry| {
                entry.cross.iter().any(|name| name == row.target) || entry.webgpu && row.target == WEBGPU
            });
            let mut modules = entries.iter().map(corpus::Entry::words).collect::<Result<Vec<_>>>()?;
            modules.retain(|words| row.ours(words) && peer.is_none_or(|peer| peer(row.target, words)));
            let run_peer = |index: usize| _ = peer.map(|peer| peer(row.target, &modules[index]));
            let [ours, theirs] =
                side_by_side(selection.passes, &modules, [&|index| _ = row.ours(&modules[index]), &run_peer]);
            let theirs = peer.map_or(f64::NAN, |_| theirs);
            println!("{:12}{set:10}{:8}{ours:16.1}{theirs:16.1}{:9.2}x", row.target, modules.len(), theirs / ours);
            speed_ups.extend(row.title.map(|job| SpeedUp { job, set, ratio: theirs / ours }));
        }
    }
    Ok(speed_ups)
}
