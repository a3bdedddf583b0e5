//! Fits a stage's inputs and outputs to what the host says of its neighbours, and reports their locations.

use std::ops::Range;

use spirv_kit_grammar::{BuiltIn, Decoration};

use super::layout::{Context, Layouts};
use super::metal::Metal;
use super::records::{Field, Purpose, Role};
use super::{MslInterfaceVariable, MslLocations, MslVariableFormat, features};
use crate::ErrorKind;
use crate::error::Result;
use crate::transform::interface;
use crate::transform::records::{as_vector, fill_locations};
use crate::tree::{Base, Length, Number, Program, Ty, Type};

/// The locations of a field. One without any has an empty range.
pub(super) fn range_of(program: &Program<'_>, field: &Field) -> Range<u32> {
    field.location().map_or(0..0, |first| first..first.saturating_add(interface::locations(program, field.ty)))
}

fn location_of(given: &[MslInterfaceVariable], built_in: BuiltIn) -> Option<u32> {
    given.iter().find(|variable| variable.built_in == Some(built_in)).map(|variable| variable.location)
}

/// Gives a location to each input that is an attribute and has none: the host's for a built-in, or the lowest free one.
pub(super) fn fill_attributes<'f>(metal: &mut Metal<'_>, fields: impl IntoIterator<Item = &'f mut Field>) {
    let given = &metal.options.shader_inputs;
    let mut fields = Vec::from_iter(fields);
    if fields.iter().all(|field| field.location().is_some()) {
        return;
    }
    for field in &mut fields {
        if let Some(location) = field.decorations.built_in().and_then(|built_in| location_of(given, built_in)) {
            field.decorations.set(Decoration::Location, location);
        }
    }
    fill_locations(fields.iter_mut().map(|field| &mut **field));

    // The elements of an array of distances have consecutive fields, of which the first says where it is.
    let automatic = &mut metal.interface.inputs.automatic;
    for field in fields {
        for built_in in built_ins_in(field).filter(|&built_in| location_of(given, built_in).is_none()) {
            if automatic.iter().all(|&(known, _)| known != built_in) {
                automatic.extend(field.location().map(|location| (built_in, location)));
            }
        }
    }
}

/// A triangle's inner level is the last component of the attribute with the outer ones.
fn built_ins_in(field: &Field) -> impl Iterator<Item = BuiltIn> {
    let own = field.decorations.built_in();
    let has_both_levels =
        own == Some(BuiltIn::TessLevelOuter) && field.pieces.iter().any(|piece| piece.var != field.pieces[0].var);
    own.into_iter().chain(has_both_levels.then_some(BuiltIn::TessLevelInner))
}

/// Gives the fields the types and the order in which they are declared, with room for what the shader does not use.
pub(super) fn fit_to_neighbour(
    program: &mut Program<'_>,
    metal: &mut Metal<'_>,
    purpose: Purpose,
    fields: &mut Vec<Field>,
    role: Role,
) -> Result<()> {
    let options = metal.options;
    let given = if purpose.is_input() { &options.shader_inputs } else { &options.shader_outputs };
    if fields.iter().any(|field| field.decorations.get(Decoration::Index).is_some_and(|index| index > 0)) {
        metal.need(program, &features::DUAL_SOURCE_BLENDING)?;
    }
    let report = if purpose.is_input() { &mut metal.interface.inputs } else { &mut metal.interface.outputs };
    for field in fields.iter() {
        let of_built_in =
            || location_of(given, field.decorations.built_in()?).map(|first| first..first.saturating_add(1));
        report.used.extend(Some(range_of(program, field)).filter(|range| !range.is_empty()).or_else(of_built_in));
    }

    if !given.is_empty() {
        if purpose.is_input() {
            fields.iter_mut().try_for_each(|field| widen(program, given, field, role))?;
        }
        if role.is_in_memory() {
            for variable in given.iter().filter(|variable| variable.rate == purpose.rate()) {
                program.spend(fields.len())?;
                let room = room_for(program, given, variable, fields);
                fields.extend(room);
            }
        }
    }
    fields.sort_by_key(Field::order);

    if role.is_in_memory() && !purpose.is_input() {
        place_built_ins(program, given, fields, report);
        let mut layouts = Layouts::new(false);
        fields.iter().try_for_each(|field| describe(program, metal, &mut layouts, purpose, field))?;
    }
    Ok(())
}

/// Metal wants an input to have as many components as what feeds it, and to be unsigned if that is.
fn widen(program: &mut Program<'_>, given: &[MslInterfaceVariable], field: &mut Field, role: Role) -> Result<()> {
    let Some((mut number, location)) = as_vector(program, field.ty).zip(field.location()) else { return Ok(()) };
    let component = field.decorations.get(Decoration::Component).filter(|_| role == Role::Interpolants).unwrap_or(0);
    let is_it =
        |own: &&MslInterfaceVariable| own.built_in.is_none() && own.location == location && own.component == component;
    let Some(source) = given.iter().rfind(is_it) else { return Ok(()) };
    if field.decorations.built_in().is_some() || number.bits == 64 {
        return Ok(());
    }
    number.components = number.components.max(source.vector_size as u8);
    if matches!(source.format, MslVariableFormat::Uint8 | MslVariableFormat::Uint16) {
        if !number.is_integer() {
            let message = format_args!("the host has integers at location {location}, and the shader reads floats");
            return Err(program.error(ErrorKind::Options, message));
        }
        // In a buffer the sign changes no byte.
        number.base = if role.is_in_memory() { number.base } else { Base::Uint };
    }
    field.ty = program.intern(number);
    Ok(())
}

/// A field that takes up the room of something that the neighbour has, unless one of `fields` does.
fn room_for(
    program: &mut Program<'_>,
    given: &[MslInterfaceVariable],
    variable: &MslInterfaceVariable,
    fields: &[Field],
) -> Option<Field> {
    let is_narrow = matches!(variable.format, MslVariableFormat::Uint16 | MslVariableFormat::Any16);
    let scalar = Number::scalar(Base::Uint, if is_narrow { 16 } else { 32 });
    let (ty, place) = match variable.built_in {
        Some(built_in) => {
            let own = Vec::from_iter(fields.iter().filter(|field| field.decorations.built_in() == Some(built_in)));
            (room_for_built_in(program, given, variable, &own)?, (Decoration::BuiltIn, built_in.0))
        }
        None if fields.iter().any(|field| range_of(program, field).contains(&variable.location)) => return None,
        None => {
            // Several variables at one location are one vector.
            let at_location = given.iter().filter(|own| own.built_in.is_none() && own.location == variable.location);
            let end = at_location.map(|own| own.component.saturating_add(own.vector_size)).max()?;
            (program.intern(scalar.with_components(end.clamp(1, 4) as u8)), (Decoration::Location, variable.location))
        }
    };
    let name = format!("spvUnused{}", variable.location);
    Some(Field { name, ty, decorations: [place].into_iter().collect(), ..Field::default() })
}

/// The type of what the fields `own` leave of a built-in, whose distances the host may list one by one.
fn room_for_built_in(
    program: &mut Program<'_>,
    given: &[MslInterfaceVariable],
    variable: &MslInterfaceVariable,
    own: &[&Field],
) -> Option<Ty> {
    let components = match variable.built_in? {
        BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner => return None,
        BuiltIn::Position => 4,
        _ => 1,
    };
    let element = program.intern(Number::UINT.with_components(components));
    if !variable.is_distances() {
        return own.is_empty().then_some(element);
    }
    let listed = given.iter().filter(|other| other.built_in == variable.built_in).map(|other| other.vector_size.max(1));
    let declared = own.iter().map(|field| program.part_count(field.ty).unwrap_or(1));
    let missing = listed.fold(0, u32::saturating_add).saturating_sub(declared.fold(0, u32::saturating_add));
    (missing > 0).then(|| program.intern(Type::Array { element, length: Length::Fixed(missing), stride: 0 }))
}

/// Reports the lowest free locations for the built-ins in a buffer that the host has not placed.
fn place_built_ins(program: &Program<'_>, given: &[MslInterfaceVariable], fields: &[Field], report: &mut MslLocations) {
    let mut next = 0;
    // The located fields come first, in order.
    let mut located = fields.iter().map(|field| range_of(program, field)).filter(|range| !range.is_empty()).peekable();
    for built_in in fields.iter().filter_map(|field| field.decorations.built_in()) {
        if location_of(given, built_in).is_some() {
            continue;
        }
        while let Some(taken) = located.next_if(|range| range.start <= next) {
            next = next.max(taken.end);
        }
        report.automatic.push((built_in, next));
        next = next.saturating_add(1);
    }
}

/// Adds what the next stage has to be told of a field, to leave room for it.
fn describe(
    program: &mut Program<'_>,
    metal: &mut Metal<'_>,
    layouts: &mut Layouts,
    purpose: Purpose,
    field: &Field,
) -> Result<()> {
    let mut variable =
        MslInterfaceVariable { format: MslVariableFormat::Any32, rate: purpose.rate(), ..Default::default() };
    if let Some(built_in) = field.decorations.built_in() {
        let automatic = metal.interface.outputs.automatic_location(built_in);
        variable.location = automatic.or(location_of(&metal.options.shader_outputs, built_in)).unwrap_or(0);
        variable.built_in = Some(built_in);
        variable.vector_size = program.part_count(field.ty).unwrap_or(1);
        metal.interface.output_layout.push(variable);
        return Ok(());
    }
    // Any other type has the size and the alignment of some vectors, which are no more than its locations.
    let layout = layouts.of(program, field.ty, Context::default())?;
    let size = layouts[layout].size;
    let unit = layouts[layout].align.min(16);
    let vector = as_vector(program, field.ty).filter(|number| number.bits <= 32);
    variable.vector_size = vector.map_or(unit.div_ceil(4) as u32, |number| number.components.into());
    if vector.map_or(unit == 2, |number| number.bits == 16) {
        variable.format = MslVariableFormat::Any16;
    }
    let locations = range_of(program, field).take((size / unit) as usize);
    program.spend(locations.len())?;
    metal.interface.output_layout.extend(locations.map(|location| MslInterfaceVariable { location, ..variable }));
    Ok(())
}
