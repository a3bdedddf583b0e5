//! Translates the stages of a pipeline together.
//!
//! Each stage is still translated on its own. Linking first edits the modules until they agree in all that Vulkan lets
//! differ and other APIs do not.

mod direct3d;
mod members;
mod metal;
mod names;
mod shapes;
mod varyings;
mod webgpu;

use spirv_kit_cross::MslPatchDomain;
use spirv_kit_cross::SlotClaims;
use spirv_kit_grammar::ExecutionModel;
use spirv_kit_ir::{Editor, Id};

use crate::{Compiler, Error, Output, Result, State, Target};

/// The graphics stages, in the order in which values pass through them.
const ORDER: [ExecutionModel; 9] = [
    ExecutionModel::TaskNV,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshNV,
    ExecutionModel::MeshEXT,
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
];

/// A stage that is being edited.
struct Stage {
    /// Its place among the caller's stages.
    position: usize,
    model: ExecutionModel,
    function: Id,
    interface: Vec<Id>,
    /// The ids that the caller has named.
    renamed: Vec<Id>,
    editor: Editor,
}

/// Translates the stages of one pipeline, and gives their outputs in the same order.
///
/// - An output gets the interpolation of the input that reads it, and the input gets the output's invariance.
/// - Where GLSL matches values between stages by name, an input gets the name of its output.
/// - Different uniforms or blocks that share a name get different ones.
/// - A resource has the same slot in every stage.
/// - Direct3D's hull and domain shaders get each other's execution modes, and each input has its output's register.
/// - A stage of Metal's that reads its inputs from a buffer gets the layout and the size of patches that are written there.
///
/// # Errors
/// If a stage reads what the stage before does not write, or writes with another type; if the stages are not those of
/// one pipeline, or have different languages; or if one cannot be translated.
pub fn link(compilers: &[Compiler]) -> Result<Vec<Output>> {
    let language = |compiler: &Compiler| std::mem::discriminant(&compiler.target);
    if compilers.windows(2).any(|pair| language(&pair[0]) != language(&pair[1])) {
        return Err(Error::Mismatch("the stages are to be translated to different languages".into()));
    }
    let mut compilers = compilers.to_vec();
    for compiler in &mut compilers {
        if let Target::Glsl(options) = &mut compiler.target {
            options.keep_varying_names = true;
        }
    }
    metal::share_layouts(&mut compilers)?;
    direct3d::share_patches(&mut compilers)?;
    // A first translation tells what each stage claims, and how the chosen version matches values between stages.
    let mut apart = compile_all(&compilers)?;
    if agree_on_shader_model(&mut compilers, &apart) {
        apart = compile_all(&compilers)?;
    }
    let mut claims = SlotClaims::default();
    apart.iter().filter_map(Output::claims).for_each(|own| claims.add(own));
    let matches_by_name =
        apart.iter().any(|output| matches!(output, Output::Glsl(glsl) if !glsl.has_varying_locations));
    let shares_names = compilers.iter().any(|own| matches!(&own.target, Target::Glsl(glsl) if !glsl.vulkan_semantics));

    // Either tessellation stage may state the domain, and Metal's control stage has to know it.
    let triangles = Some(MslPatchDomain::Triangles);
    if apart.iter().any(|output| matches!(output, Output::Msl(msl) if msl.patch_domain == triangles)) {
        for compiler in &mut compilers {
            if let Target::Msl(options) = &mut compiler.target {
                options.patch_domain = triangles;
            }
        }
    }

    let mut stages = in_order(&compilers)?;
    direct3d::share_signatures(&mut compilers, &stages, &apart);
    let mut matches_by_member = false;
    for next in 1..stages.len() {
        let (earlier, later) = stages.split_at_mut(next);
        let (Some(producer), Some(consumer)) = (earlier.last_mut(), later.first_mut()) else { continue };
        if !ORDER.contains(&producer.model) || !ORDER.contains(&consumer.model) {
            continue;
        }
        match varyings::connect(producer, consumer) {
            Ok(pairs) if shares_names => names::share_varying_names(producer, consumer, &pairs, matches_by_name),
            Ok(_) => {}
            Err(mismatch) => {
                members::connect(producer, consumer).ok_or(mismatch)?;
                matches_by_member = true;
            }
        }
    }
    for compiler in compilers.iter_mut().filter(|_| matches_by_member) {
        // GLSL matches a block only with the same block. The other languages have no blocks.
        if let Target::Glsl(options) = &mut compiler.target {
            options.flatten_io_blocks = true;
            options.keep_varying_names = false;
        }
    }
    if shares_names {
        names::separate_uniforms(&mut stages);
    }

    let position_of = |model| stages.iter().find(|stage| stage.model == model).map(|stage| stage.position);
    let ends = position_of(ExecutionModel::Vertex).zip(position_of(ExecutionModel::Fragment));
    let handles = Vec::from_iter(stages.iter().map(|stage| (stage.position, names::of_handles(stage))));
    for stage in stages {
        let compiler = &mut compilers[stage.position];
        compiler.state = State::Open(Box::new(stage.editor));
        compiler.target.common_mut().pipeline_claims.add(&claims);
    }
    let outputs = compile_all(&compilers)?;
    if shares_names {
        names::check_combined(handles.iter().map(|(position, handles)| (&outputs[*position], handles)))?;
    }
    if let Some((Output::Wgsl(vertex), Output::Wgsl(fragment))) =
        ends.map(|(first, last)| (&outputs[first], &outputs[last]))
    {
        webgpu::check_agreement(vertex, fragment)?;
    }
    Ok(outputs)
}

/// Gives the stages that have no shader model the highest that any stage took. Says whether that raises one.
fn agree_on_shader_model(compilers: &mut [Compiler], outputs: &[Output]) -> bool {
    let model_of = |output: &Output| if let Output::Hlsl(hlsl) = output { Some(hlsl.shader_model) } else { None };
    let highest = outputs.iter().filter_map(model_of).max();
    let mut is_raised = false;
    for (compiler, output) in compilers.iter_mut().zip(outputs) {
        if let Target::Hlsl(options) = &mut compiler.target
            && options.shader_model.is_none()
        {
            options.shader_model = highest;
            is_raised |= model_of(output) != highest;
        }
    }
    is_raised
}

fn compile_all(compilers: &[Compiler]) -> Result<Vec<Output>> {
    let compile =
        |(position, compiler): (usize, &Compiler)| compiler.compile().map_err(|error| error.in_stage(position));
    compilers.iter().enumerate().map(compile).collect()
}

/// The graphics stages in their order, and then the others, which share only resources.
fn in_order(compilers: &[Compiler]) -> Result<Vec<Stage>> {
    let mut stages = Vec::new();
    for (position, compiler) in compilers.iter().enumerate() {
        stages.push(open(position, compiler).map_err(|error| error.in_stage(position))?);
    }
    let rank = |stage: &Stage| ORDER.iter().position(|&model| model == stage.model);
    stages.sort_by_key(|stage| rank(stage).unwrap_or(ORDER.len()));
    if let Some(pair) = stages.windows(2).find(|pair| pair[0].model == pair[1].model && rank(&pair[0]).is_some()) {
        return Err(Error::Mismatch(format!("a pipeline has one {} stage, and two are given", pair[0].model)));
    }
    Ok(stages)
}

fn open(position: usize, compiler: &Compiler) -> Result<Stage> {
    let chosen = compiler.entry_point()?;
    let index = compiler.reflect()?.entry_points().take_while(|entry| *entry != chosen).count();
    let editor = Editor::new(compiler.finished()?.into_owned());
    let entry = editor.entry_points().nth(index).expect("reflection lists the module's entry points");
    Ok(Stage {
        position,
        model: entry.execution_model,
        function: entry.entry_point,
        interface: entry.interface.to_vec(),
        renamed: compiler.renamed.clone(),
        editor,
    })
}

impl Stage {
    fn name_of(&self, id: Id) -> Option<String> {
        self.editor.name(id).filter(|name| !name.is_empty()).map(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// The type of what a variable holds.
    fn held_type(&self, variable: Id) -> Id {
        self.editor.pointee(self.editor.type_of(variable)).unwrap_or_default()
    }
}
