//! Fragment functions.

use spirv_kit_grammar::{BuiltIn, Decoration, Dim, Op, StorageClass};

use super::Connector;
use crate::collections::HashMap;
use crate::error::Result;
use crate::msl::metal::add_global;
use crate::msl::records::{Field, Role};
use crate::msl::{MslContents, MslDescriptor, MslPart, MslSlot, MslTable, built_ins, features, resources};
use crate::transform::records::fill_locations;
use crate::tree::{BinaryOp, Length, Number, Type, Var};

impl Connector<'_, '_, '_> {
    pub(super) fn fragment(&mut self) -> Result<()> {
        let options = self.metal.options;
        let tests_early = built_ins::tests_early(self.program);
        let qualifier = if tests_early { "[[early_fragment_tests]] fragment " } else { "fragment " };
        let inputs =
            self.start(qualifier, |built_in| matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance))?;
        if self.program.has_op(|op| op == Op::BeginInvocationInterlockEXT) {
            self.metal.need(self.program, &features::RASTER_ORDER_GROUPS)?;
        }
        if options.force_sample_rate_shading {
            built_ins::variable(self.program, self.metal, BuiltIn::SampleId)?;
        }
        self.track_demotion()?;
        self.layer_subpass_inputs()?;
        let mut fields = self.fields_with_built_ins(&inputs, Role::Interpolants)?;
        self.mark_pulled(&mut fields)?;
        self.stage_in(&inputs, fields, Role::Interpolants)?;

        let mut outputs = self.outputs()?;
        if options.input_attachment_is_ds_attachment && !tests_early && !self.subpass_inputs().is_empty() {
            self.pass_depth_through(&mut outputs)?;
        }
        if options.additional_fixed_sample_mask != u32::MAX {
            self.apply_sample_mask(&mut outputs)?;
        }
        let mut fields = self.fields_with_built_ins(&outputs, Role::Colors)?;
        self.fit_colors(&mut fields)?;
        if options.framebuffer_fetch {
            self.fetch_attachments(&mut fields)?;
        }
        self.result(&outputs, fields, Role::Colors, true)
    }

    /// On some devices `simd_is_helper_thread` stays false after a discard, so the shader keeps a flag of its own.
    fn track_demotion(&mut self) -> Result<()> {
        let options = self.metal.options;
        let asks =
            || options.manual_helper_invocation_updates && self.program.has_op(|op| op == Op::IsHelperInvocationEXT);
        let needs_flag = (options.check_discarded_frag_stores || asks())
            && self.program.has_op(|op| op == Op::DemoteToHelperInvocation)
            && self.program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Private).is_none();
        if needs_flag {
            let ty = self.program.intern(Number::BOOL);
            let flag = add_global(self.program, "gl_HelperInvocation", ty, StorageClass::Private);
            self.program[flag].decorations.set(Decoration::BuiltIn, BuiltIn::HelperInvocation.0);
            let at_first = built_ins::is_helper_thread(self.program, self.metal)?;
            built_ins::assign(self.program, flag, at_first);
        }
        Ok(())
    }

    fn subpass_inputs(&self) -> Vec<Var> {
        let mut handles = self.used(StorageClass::UniformConstant);
        handles
            .retain(|&var| self.program.as_image(self.program[var].ty).is_some_and(|own| own.dim == Dim::SubpassData));
        handles
    }

    fn pass_depth_through(&mut self, outputs: &mut Vec<Var>) -> Result<()> {
        if self.find(outputs, BuiltIn::FragDepth).is_none() {
            let ty = self.program.intern(Number::FLOAT);
            let place = self.add_output(outputs, BuiltIn::FragDepth, ty);
            let position = self.value(BuiltIn::FragCoord)?;
            let depth = self.program.part(position, 2);
            self.program.store(place, depth);
        }
        Ok(())
    }

    fn apply_sample_mask(&mut self, outputs: &mut Vec<Var>) -> Result<()> {
        let fixed = self.metal.options.additional_fixed_sample_mask;
        let Some(own) = self.find(outputs, BuiltIn::SampleMask) else {
            let element = self.program.intern(Number::UINT);
            let ty = self.program.intern(Type::Array { element, length: Length::Fixed(1), stride: 0 });
            let words = self.add_output(outputs, BuiltIn::SampleMask, ty);
            let first = self.program.part(words, 0);
            let fixed = self.program.uint(fixed);
            self.program.store(first, fixed);
            return Ok(());
        };
        self.at_end(|program| {
            let words = program.place(own);
            let first = program.part(words, 0);
            let written = program.load(first);
            let fixed = program.literal(program.number_of(written), fixed.into());
            let both = program.binary(BinaryOp::BitAnd, written, fixed);
            program.store(first, both);
            Ok(())
        })
    }

    /// Leaves the colours that the pipeline has, with the components that their attachments need.
    fn fit_colors(&mut self, fields: &mut Vec<Field>) -> Result<()> {
        let options = self.metal.options;
        fill_locations(fields.iter_mut());
        let is_enabled =
            |location: u32| options.frag_output_mask.checked_shr(location).is_none_or(|bits| bits & 1 != 0);
        fields.retain(|field| field.location().is_none_or(is_enabled));
        for field in fields.iter_mut().filter(|field| field.attribute.is_none()) {
            let Some(number) = self.program.as_number(field.ty) else { continue };
            if !matches!(number.bits, 16 | 32) {
                return Err(self.program.unsupported("Metal's colours have components of 16 or 32 bits"));
            }
            if options.pad_fragment_output {
                let listed =
                    options.fragment_output_components.iter().rfind(|own| Some(own.location) == field.location());
                let count = listed.map_or(4, |listed| listed.count as u8);
                field.ty = self.program.intern(number.with_components(number.components.max(count)));
            }
        }
        Ok(())
    }

    /// Makes each subpass input a parameter that has the colour of an attachment.
    fn fetch_attachments(&mut self, outputs: &mut [Field]) -> Result<()> {
        let mut parameters = HashMap::default();
        for input in self.subpass_inputs() {
            let id = self.program[input].id;
            self.program.blame(id);
            self.metal.need(self.program, &features::FRAMEBUFFER_FETCH)?;
            let Type::Image(image) = self.program[self.program[input].ty] else {
                return Err(self
                    .program
                    .unsupported("an array of subpass inputs cannot be fetched from the framebuffer"));
            };
            let MslDescriptor { set, binding } = resources::descriptor_of(self.program, input);
            let chosen = self.metal.options.binding(self.program.entry.stage, MslDescriptor { set, binding });
            let declared = self.program[input].decorations.get(Decoration::InputAttachmentIndex);
            let index = chosen.map(|chosen| chosen.texture).or(declared).unwrap_or(0);
            let parameter = *parameters.entry(index).or_insert_with(|| self.attachment(index, image.texel, outputs));
            self.metal.companions.entry(input).or_default().attachment = Some(parameter);
            let contents = MslContents::Resource { id, set, binding, part: MslPart::Main };
            self.metal.interface.slots.push(MslSlot::single(contents, MslTable::Color, index));
        }
        self.program.origin = Some(self.program.entry.origin);
        Ok(())
    }

    /// An attachment must have one type as an input and as an output (MSL 4.1, 5.2.3.5).
    fn attachment(&mut self, index: u32, texel: Number, outputs: &mut [Field]) -> Var {
        let mut written = outputs.iter_mut().filter(|field| field.location() == Some(index)).peekable();
        let scalar = written.peek().and_then(|field| self.program.as_number(field.ty)).unwrap_or(texel);
        let ty = self.program.intern(scalar.with_components(4));
        written.for_each(|field| field.ty = ty);
        let var = add_global(self.program, &format!("spvAttachment{index}"), ty, StorageClass::Input);
        self.metal.receive(var, format!("color({index})"));
        var
    }
}
