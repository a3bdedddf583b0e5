//! The languages and versions that are judged, and by whom.

use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit::Module;
use spirv_kit::cross::front::Target as Options;
use spirv_kit::cross::{self, GlslOptions, HlslOptions, MslOptions};
use spirv_kit::grammar::ExecutionMode;
use spirv_kit::ir::{Section, view};
use spirv_kit_bench::corpus::Entry;
use spirv_kit_bench::paths;

use super::judges::Judge;

#[derive(Clone, Copy)]
pub(crate) enum Language {
    VulkanGlsl,
    Glsl(u32),
    Essl(u32),
    Hlsl(u32),
    Msl(u32),
}

pub(crate) struct Target {
    pub(crate) name: &'static str,
    /// The list of the manifest that has the modules to translate.
    pub(crate) list: &'static str,
    pub(crate) language: Language,
    /// `None` for Metal, whose text `cargo xtask metal` judges.
    pub(crate) judge: Option<Judge>,
}

const fn target(name: &'static str, list: &'static str, language: Language, judge: Judge) -> Target {
    Target { name, list, language, judge: Some(judge) }
}

pub(crate) const TARGETS: &[Target] = &[
    target("glslang-vulkan", "vulkan-glsl", Language::VulkanGlsl, Judge::Glslang("vulkan")),
    target("glslang-450", "glsl450", Language::Glsl(450), Judge::Glslang("gl")),
    target("glslang-330", "glsl330", Language::Glsl(330), Judge::Glslang("gl")),
    target("glslang-es310", "essl310", Language::Essl(310), Judge::Glslang("gl")),
    target("glslang-es100", "essl100", Language::Essl(100), Judge::Glslang("gl")),
    target("mesa-450", "glsl450", Language::Glsl(450), Judge::Mesa),
    target("mesa-330", "glsl330", Language::Glsl(330), Judge::Mesa),
    target("mesa-es310", "essl310", Language::Essl(310), Judge::MesaEs),
    target("webgl-1", "essl100", Language::Essl(100), Judge::WebGl(1)),
    target("webgl-2", "essl310", Language::Essl(300), Judge::WebGl(2)),
    target("fxc-30", "hlsl30", Language::Hlsl(30), Judge::Direct3d(30)),
    target("fxc-50", "hlsl50", Language::Hlsl(50), Judge::Direct3d(50)),
    target("fxc-51", "hlsl50", Language::Hlsl(51), Judge::Direct3d(51)),
    target("dxc-60", "hlsl50", Language::Hlsl(60), Judge::Direct3d(60)),
    target("dxc-65", "hlsl65", Language::Hlsl(65), Judge::Direct3d(65)),
    target("dxc-68", "hlsl65", Language::Hlsl(68), Judge::Direct3d(68)),
    Target { name: "msl-12", list: "msl12", language: Language::Msl(10200), judge: None },
    Target { name: "msl-30", list: "msl30", language: Language::Msl(30000), judge: None },
];

/// The targets whose name starts with one of `starts`, or all if there are none.
pub(crate) fn chosen(starts: &[String]) -> Result<Vec<&'static Target>> {
    let is_chosen = |target: &&Target| starts.is_empty() || starts.iter().any(|start| target.name.starts_with(start));
    let targets: Vec<&Target> = TARGETS.iter().filter(is_chosen).collect();
    ensure!(!targets.is_empty(), "the targets are {:?}", Vec::from_iter(TARGETS.iter().map(|target| target.name)));
    Ok(targets)
}

impl Target {
    pub(crate) fn lists(&self, entry: &Entry) -> bool {
        entry.cross.iter().any(|name| name == self.list) && self.takes(entry)
    }

    pub(crate) fn takes(&self, entry: &Entry) -> bool {
        self.judge.is_none_or(|judge| judge.takes(&entry.stage))
    }
}

impl Language {
    pub(crate) fn options(self) -> Options {
        let glsl = |version, is_es| {
            let mut options = GlslOptions::default();
            options.version = Some(version);
            options.es = Some(is_es);
            options.vulkan_semantics = matches!(self, Self::VulkanGlsl);
            Options::Glsl(options)
        };
        match self {
            Self::VulkanGlsl => glsl(460, false),
            Self::Glsl(version) => glsl(version, false),
            Self::Essl(version) => glsl(version, true),
            Self::Hlsl(model) => {
                let mut options = HlslOptions::default();
                options.shader_model = model.try_into().ok();
                options.point_size_compat = true;
                options.point_coord_compat = true;
                Options::Hlsl(options)
            }
            Self::Msl(version) => {
                let mut options = MslOptions::default();
                options.version = version;
                Options::Msl(options)
            }
        }
    }

    /// Our text, with no validation or clean-up.
    pub(crate) fn translate(self, module: &Module) -> Result<String, cross::Error> {
        match self.options() {
            Options::Glsl(options) => Ok(cross::glsl(module, &options)?.source),
            Options::Hlsl(options) => Ok(cross::hlsl(module, &with_tessellator(options, module))?.source),
            Options::Msl(options) => Ok(cross::msl(module, &options)?.source),
            _ => unreachable!("each language is one of the three"),
        }
    }

    /// The same for HLSL, with the slots.
    pub(crate) fn translate_to_hlsl(self, module: &Module) -> Result<cross::HlslTranslation> {
        let Options::Hlsl(options) = self.options() else { anyhow::bail!("the language is not HLSL") };
        Ok(cross::hlsl(module, &options)?)
    }

    /// SPIRV-Cross's text, unless it refuses the module.
    pub(crate) fn translate_by_peer(self, module: &Module) -> Result<Option<String>> {
        let flags = match self {
            Self::VulkanGlsl => "--vulkan-semantics --version 460 --no-es".into(),
            Self::Glsl(version) => format!("--version {version} --no-es"),
            Self::Essl(version) => format!("--version {version} --es"),
            Self::Hlsl(model) => format!("--hlsl --shader-model {model} --hlsl-enable-compat"),
            Self::Msl(version) => format!("--msl --msl-version {version}"),
        };
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, spirv_kit::binary::write_bytes(module))?;
        let mut peer = Command::new(paths::debian_judges()?.join("bin/spirv-cross"));
        let output = peer.arg(file.path()).args(flags.split(' ')).output()?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }
}

/// Supplies what the other tessellation stage would, where a module does not say it.
fn with_tessellator(mut options: HlslOptions, module: &Module) -> HlslOptions {
    for stated in module.views::<view::ExecutionMode<'_>>(Section::ExecutionModes) {
        options.take_tessellation_mode(stated.mode, stated.parameters);
    }
    for mode in [ExecutionMode::Quads, ExecutionMode::SpacingEqual, ExecutionMode::VertexOrderCw] {
        options.take_tessellation_mode(mode, &[]);
    }
    options
}
