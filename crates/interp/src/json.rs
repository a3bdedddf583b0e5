//! Inputs as JSON. docs/interpreter.md describes the form.

use std::collections::BTreeMap;

use serde_json::Value;
use spirv_kit_diagnostic::{Diagnose, Diagnostic};
use spirv_kit_eval::Scalar;
use spirv_kit_ir::Module;

use crate::inputs::{Trial, Values};
use crate::machine::names::{LENGTH, Names, Target, cut_index};
use crate::machine::{Facts, Machine};
use crate::{Binding, Error, Input, Inputs, Place, Resource};

const ENTRY_POINT: &str = "$entry_point";
const RUN: &str = "$run";
const INDEX: Scalar = Scalar::Int(32);

/// Why inputs cannot be read or named.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The text is not JSON, or not of the right form.
    #[error("the inputs are not a JSON object of the right form: {0}")]
    Syntax(String),
    /// A path leads to no scalar that the host chooses.
    #[error("{0:?} is not a scalar among the module's inputs")]
    UnknownInput(String),
    /// A name is not that of a buffer.
    #[error("the module has no buffer or block of push constants named {0:?}")]
    UnknownBuffer(String),
    /// A value does not fit the type of the input with this path.
    #[error("the value of {0:?} does not fit its type")]
    BadValue(String),
    /// The module's inputs cannot be listed.
    #[error(transparent)]
    Module(#[from] Error),
}

impl From<InputError> for Diagnostic {
    fn from(error: InputError) -> Self {
        Self::error("interp-inputs", error.to_string())
    }
}

impl Diagnose for InputError {}

/// The lengths of arrays, and so the paths that exist, depend on the specialization among `values`.
fn names<'m>(facts: &'m Facts<'m>, entry_point: Option<&str>, values: &Values) -> Result<Names<'m>, Error> {
    let mut entries = facts.module.entry_points();
    let entry = entries
        .find(|entry| entry_point.is_none_or(|name| name.as_bytes() == entry.name))
        .ok_or(Error::NoEntryPoint)?;
    let specialization = Trial { values: values.clone(), ..Trial::default() }.specialization().collect();
    Machine::new(facts, entry, specialization, 1).map(Names::new)
}

/// The buffer or the push constants with this name, such as `Lights` or `materials[2]`.
///
/// # Errors
/// If there is none.
pub fn buffer_named(module: &Module, name: &str) -> Result<Resource, InputError> {
    let facts = Facts::new(module, BTreeMap::new());
    names(&facts, None, &Values::new())?.resource(name).ok_or_else(|| InputError::UnknownBuffer(name.to_owned()))
}

impl Inputs {
    /// Reads inputs by the names that reflection reports for `module`. Those of a stage are looked for in the entry
    /// point that the text names, or else in this one, or else in the first.
    ///
    /// # Errors
    /// If the text is not a JSON object, a name is unknown, or a value does not fit.
    pub fn from_json(module: &Module, entry_point: Option<&str>, text: &[u8]) -> Result<Self, InputError> {
        let syntax = |error: serde_json::Error| InputError::Syntax(error.to_string());
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut object: serde_json::Map<String, Value> = serde_json::from_slice(text).map_err(syntax)?;
        let stated: Option<String> =
            object.remove(ENTRY_POINT).map(serde_json::from_value).transpose().map_err(syntax)?;
        let mut inputs = Self {
            recipe: object.remove(RUN).map(serde_json::from_value).transpose().map_err(syntax)?,
            entry_point: stated.or(entry_point.map(str::to_owned)),
            ..Self::default()
        };
        let facts = Facts::new(module, BTreeMap::new());
        let unspecialized = names(&facts, inputs.entry_point.as_deref(), &inputs.values)?;
        for (name, value) in &object {
            if let Some(target @ Target { input: Input::Specialization(_), .. }) = unspecialized.resolve(name) {
                inputs.read(name, target, value)?;
            }
        }
        let names = names(&facts, inputs.entry_point.as_deref(), &inputs.values)?;
        let mut pending = Vec::from_iter(object.iter().map(|(name, value)| (name.clone(), value)));
        while let Some((path, value)) = pending.pop() {
            match value {
                Value::Object(members) => {
                    pending.extend(members.iter().map(|(name, value)| (join(&path, name), value)))
                }
                Value::Array(elements) => {
                    if let Some(length) = names.resolve(&(path.clone() + LENGTH)) {
                        inputs.values.entry(length.input).or_insert((INDEX, elements.len() as u64));
                    }
                    pending
                        .extend(elements.iter().enumerate().map(|(index, value)| (format!("{path}[{index}]"), value)));
                }
                _ => {
                    let target = unnamed(&path).or_else(|| names.resolve(&path));
                    inputs.read(&path, target.ok_or_else(|| InputError::UnknownInput(path.clone()))?, value)?;
                }
            }
        }
        Ok(inputs)
    }

    fn read(&mut self, path: &str, target: Target, value: &Value) -> Result<(), InputError> {
        let bits = bits_of(target, value).ok_or_else(|| InputError::BadValue(path.to_owned()))?;
        self.set(target.input, target.scalar, bits);
        Ok(())
    }

    /// The inputs as [`from_json`](Self::from_json) reads them, one on each line.
    ///
    /// Those of a difference include the seed that most of them follow from. At most `max_seeded` of such are listed;
    /// the text repeats the run all the same.
    ///
    /// # Errors
    /// If the interpreter cannot set up the module.
    pub fn to_json(&self, module: &Module, max_seeded: usize) -> Result<String, InputError> {
        let facts = Facts::new(module, BTreeMap::new());
        let names = names(&facts, self.entry_point.as_deref(), &self.values)?;
        let mut lines =
            Vec::from_iter(self.entry_point.as_deref().map(|name| (ENTRY_POINT.to_owned(), Value::from(name))));
        // Push constants say most about a run, and stand before the buffers.
        let is_data =
            |input: &Input| matches!(input, Input::Memory(place) if place.resource != Resource::PushConstants);
        let mut values = Vec::from_iter(&self.values);
        values.sort_by_key(|(input, _)| is_data(input));
        let mut seeded = 0;
        for (&input, &(scalar, bits)) in values {
            seeded += usize::from(self.seeded.contains(&input));
            if seeded > max_seeded && self.seeded.contains(&input) {
                continue;
            }
            let plain = || spell_unnamed(input, scalar).and_then(|path| Some((path.clone(), unnamed(&path)?)));
            lines
                .extend(names.spell(input, scalar).or_else(plain).map(|(path, target)| (path, value_of(target, bits))));
        }
        lines
            .extend(self.recipe.as_ref().and_then(|recipe| Some((RUN.to_owned(), serde_json::to_value(recipe).ok()?))));
        let lines = Vec::from_iter(lines.into_iter().map(|(path, value)| format!("  {}: {value}", Value::from(path))));
        Ok(format!("{{\n{}\n}}", lines.join(",\n")))
    }
}

/// A key within an object is a member's name, or more of a path.
fn join(path: &str, key: &str) -> String {
    if key.starts_with(['[', '@']) { format!("{path}{key}") } else { format!("{path}.{key}") }
}

/// The path of an input that no variable declares. Memory has its width in bits last.
fn spell_unnamed(input: Input, scalar: Scalar) -> Option<String> {
    Some(match input {
        Input::Workgroup(axis) => format!("$workgroup[{axis}]"),
        Input::WorkgroupCount(axis) => format!("$workgroup_count[{axis}]"),
        Input::Specialization(id) => format!("$specialization[{id}]"),
        Input::Memory(Place { resource, offset }) => {
            let holder = match resource {
                Resource::Buffer(Binding { set, binding, element }) => format!("$buffer[{set}][{binding}][{element}]"),
                Resource::PushConstants => "$push_constants".to_owned(),
                Resource::ShaderRecord => "$shader_record".to_owned(),
                Resource::Physical => "$address".to_owned(),
                _ => return None,
            };
            format!("{holder}[{offset}][{}]", 8 * crate::outcome::size_of(scalar))
        }
        _ => return None,
    })
}

/// The inverse of [`spell_unnamed`].
fn unnamed(path: &str) -> Option<Target> {
    let (name, mut rest) = path.split_at(path.find('[').filter(|_| path.starts_with('$'))?);
    let mut indices = Vec::new();
    while !rest.is_empty() {
        let (index, after) = cut_index(rest)?;
        indices.push(index);
        rest = after;
    }
    let small = |index: u64| u32::try_from(index).ok();
    let memory = |resource: Resource, offset, width| {
        matches!(width, 8 | 16 | 32 | 64).then(|| (Input::Memory(resource.at(offset)), Scalar::Int(width as u8)))
    };
    let (input, scalar) = match (name, &indices[..]) {
        ("$workgroup", &[axis @ 0..3]) => (Input::Workgroup(axis as u8), INDEX),
        ("$workgroup_count", &[axis @ 0..3]) => (Input::WorkgroupCount(axis as u8), INDEX),
        ("$specialization", &[id]) => (Input::Specialization(small(id)?), Scalar::Int(64)),
        ("$buffer", &[set, binding, element, offset, width]) => {
            let binding = Binding { set: small(set)?, binding: small(binding)?, element: small(element)? };
            memory(Resource::Buffer(binding), offset, width)?
        }
        ("$push_constants", &[offset, width]) => memory(Resource::PushConstants, offset, width)?,
        ("$shader_record", &[offset, width]) => memory(Resource::ShaderRecord, offset, width)?,
        ("$address", &[offset, width]) => memory(Resource::Physical, offset, width)?,
        _ => return None,
    };
    Some(Target { input, scalar, is_signed: false })
}

fn bits_of(Target { scalar, is_signed, .. }: Target, value: &Value) -> Option<u64> {
    let fits = |bits: &u64| *bits <= scalar.mask();
    match (value, scalar) {
        (Value::String(text), _) => u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().filter(fits),
        (&Value::Bool(flag), Scalar::Bool | Scalar::Int(_)) => Some(flag.into()),
        (_, Scalar::Int(_)) if is_signed => {
            let number = value.as_i64()?;
            Some(number as u64 & scalar.mask()).filter(|&bits| scalar.to_i64(bits) == number)
        }
        (_, Scalar::Bool | Scalar::Int(_)) => value.as_u64().filter(fits),
        _ => scalar.nearest_bits(value.as_f64()?).filter(|&bits| scalar.to_f64(bits).is_some_and(f64::is_finite)),
    }
}

/// A number where that reads back as the same bits, and otherwise those in hexadecimal.
fn value_of(target: Target, bits: u64) -> Value {
    let scalar = target.scalar;
    let value = match scalar.to_f64(bits) {
        Some(number) if scalar.width() <= 32 => {
            (number as f32).to_string().parse::<f64>().map_or(Value::Null, Value::from)
        }
        Some(number) => number.into(),
        None if scalar == Scalar::Bool => (bits != 0).into(),
        None if target.is_signed => scalar.to_i64(bits).into(),
        None => bits.into(),
    };
    let read_back = serde_json::from_str(&value.to_string()).ok().and_then(|value| bits_of(target, &value));
    if read_back == Some(bits) { value } else { format!("{bits:#x}").into() }
}
