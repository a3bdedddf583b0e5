//! Values for specialization constants, and setting them as the defaults.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use spirv_kit_eval::Shape;

use crate::prelude::*;
use crate::{ErrorKind, Pass};

/// The value of one specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a Boolean.
    Bool(bool),
    /// For an integer whose range holds it, or a float. 0 and 1 also serve a Boolean.
    Int(i128),
    /// For a float, which gets the nearest value that it can hold.
    Float(f64),
    /// The bits of any constant, as `VkSpecializationInfo` holds them. Those beyond its width are ignored.
    Bits(u64),
    /// Written in hexadecimal: the bits of an integer that has room for them, whatever its sign.
    Hex(u64),
}

macro_rules! conversions {
    ($($variant:ident: $($source:ty),+;)*) => {$($(
        impl From<$source> for SpecValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)*};
}

conversions! {
    Bool: bool;
    Int: i32, u32, i64, u64;
    Float: f32, f64;
}

impl fmt::Display for SpecValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(formatter, "{value}"),
            Self::Int(number) => write!(formatter, "{number}"),
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Bits(bits) | Self::Hex(bits) => write!(formatter, "{bits:#x}"),
        }
    }
}

impl FromStr for SpecValue {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_negative = text.starts_with('-');
        let magnitude = text.strip_prefix('-').unwrap_or(text);
        let hex_digits = magnitude.strip_prefix("0x").or(magnitude.strip_prefix("0X"));
        if let Some(bits) = hex_digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            return Ok(if is_negative { Self::Int(-i128::from(bits)) } else { Self::Hex(bits) });
        }
        if let Ok(value) = text.parse() {
            return Ok(Self::Bool(value));
        }
        // Only a float can hold `-0`.
        if let Some(number) = text.parse().ok().filter(|&number| number != 0 || !is_negative) {
            return Ok(Self::Int(number));
        }
        let refusal = |_| Error::new(ErrorKind::Flag, format!("`{text}` is not true, false or a number"));
        text.parse().map(Self::Float).map_err(refusal)
    }
}

impl SpecValue {
    /// The bits of a constant of the type `ty` with this value, if it can hold that.
    fn bits_for(self, module: &Module, ty: Id) -> Option<u64> {
        // A finite number must not round to infinity.
        let as_float = |number: f64| {
            let scalar = Shape::of(module, ty)?.scalar;
            scalar
                .nearest_bits(number)
                .filter(|&bits| scalar.to_f64(bits).is_some_and(|held| held.is_finite() == number.is_finite()))
        };
        match (self, module.ty(ty)) {
            (Self::Bits(bits), Type::Bool) => Some((bits != 0).into()),
            (Self::Bits(bits), _) => Some(bits),
            (Self::Bool(value), Type::Bool) => Some(value.into()),
            (Self::Int(number @ (0 | 1)), Type::Bool) => Some(number as u64),
            (Self::Hex(bits), Type::Int { width, .. }) => {
                Some(bits).filter(|bits| bits.checked_shr(width).unwrap_or(0) == 0)
            }
            (Self::Int(number), Type::Int { width: width @ 1..=64, signed }) => {
                let range = if signed { -(1 << (width - 1))..1 << (width - 1) } else { 0..1_i128 << width };
                range.contains(&number).then_some(number as u64)
            }
            (Self::Int(number), Type::Float { .. }) => as_float(number as f64),
            (Self::Float(number), Type::Float { .. }) => as_float(number),
            _ => None,
        }
    }
}

/// What was given for one `SpecId`.
#[derive(Clone, Debug, PartialEq)]
enum Given {
    Scalar(SpecValue),
    /// Bits for a constant of any type.
    Words(Vec<u32>),
    /// Words from text, which only a data constant takes.
    List(Vec<u32>),
}

/// Values by `SpecId`. As a [`Pass`] it makes them the defaults.
///
/// As text it is pairs such as `0:true 1:-3 2:0.5`. The words of a data constant are joined by commas: `3:7,8,9`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecValues(BTreeMap<u32, Given>);

impl SpecValues {
    /// These values, and one more.
    #[must_use]
    pub fn with(mut self, spec_id: u32, value: impl Into<SpecValue>) -> Self {
        self.0.insert(spec_id, Given::Scalar(value.into()));
        self
    }

    /// These values, and one of any length, as the words that `VkSpecializationInfo` holds. It serves an
    /// `OpSpecConstantDataKHR`, whose array it must fill, as well as a scalar.
    #[must_use]
    pub fn with_words(mut self, spec_id: u32, words: impl Into<Vec<u32>>) -> Self {
        self.0.insert(spec_id, Given::Words(words.into()));
        self
    }
}

impl FromIterator<(u32, SpecValue)> for SpecValues {
    fn from_iter<I: IntoIterator<Item = (u32, SpecValue)>>(values: I) -> Self {
        let mut all = Self::default();
        all.extend(values);
        all
    }
}

impl Extend<(u32, SpecValue)> for SpecValues {
    fn extend<I: IntoIterator<Item = (u32, SpecValue)>>(&mut self, values: I) {
        self.0.extend(values.into_iter().map(|(spec_id, value)| (spec_id, Given::Scalar(value))));
    }
}

impl SpecValue {
    fn as_word(self) -> Option<u32> {
        match self {
            Self::Int(number) => u32::try_from(number).ok(),
            Self::Hex(bits) | Self::Bits(bits) => u32::try_from(bits).ok(),
            _ => None,
        }
    }
}

impl FromStr for SpecValues {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut values = BTreeMap::new();
        let word = |text: &str| text.parse().ok().and_then(SpecValue::as_word);
        for pair in text.split_whitespace() {
            let refuse = |cause: &str| Error::new(ErrorKind::Flag, format!("`{pair}` {cause}"));
            let (id, value) = pair.split_once(':').ok_or_else(|| refuse("has no colon"))?;
            let id = word(id).ok_or_else(|| refuse("does not start with a SpecId"))?;
            let given = if value.contains(',') {
                let words: Option<Vec<u32>> = value.split(',').map(word).collect();
                Given::List(words.ok_or_else(|| refuse("has a list of something other than 32-bit words"))?)
            } else {
                Given::Scalar(value.parse()?)
            };
            if values.insert(id, given).is_some() {
                return Err(refuse("gives a second value for its SpecId"));
            }
        }
        Ok(Self(values))
    }
}

impl Pass for SpecValues {
    fn name(&self) -> &str {
        "set-spec-const-default-value"
    }

    fn keeps_results(&self) -> bool {
        false
    }

    fn run(&self, cx: &mut Context<'_>) -> Result {
        let decorations =
            cx.views::<view::AnyDecorate>(Section::Annotations).filter(|found| found.decoration == Decoration::SpecId);
        let chosen = decorations
            .filter_map(|found| Some((cx.def_handle(found.target)?, self.0.get_key_value(found.parameters.first()?)?)));
        let mut chosen: SmallVec<[_; 8]> = chosen.collect();
        // Scalars go first, since one may be the length of a data constant.
        chosen.sort_by_key(|&(constant, _)| cx.inst(constant).op() == Op::SpecConstantDataKHR);
        for (constant, (id, given)) in chosen {
            let set = if cx.inst(constant).op() == Op::SpecConstantDataKHR { set_data } else { set_scalar };
            set(cx, constant, given)
                .map_err(|problem| Error::new(ErrorKind::Flag, format!("the constant with SpecId {id} {problem}")))?;
        }
        Ok(())
    }
}

/// Sets the default of a scalar. The error says what is wrong, as the end of a sentence about the constant.
fn set_scalar(editor: &mut Editor, constant: Inst, given: &Given) -> std::result::Result<(), String> {
    let ty = editor.inst(constant).ty();
    let kind = || match editor.ty(ty) {
        Type::Int { width, signed: true } => format!("a signed {width}-bit integer"),
        Type::Int { width, signed: false } => format!("an unsigned {width}-bit integer"),
        Type::Float { width, .. } => format!("a {width}-bit float"),
        _ => "a Boolean".to_owned(),
    };
    let value = match given {
        Given::Scalar(value) => *value,
        Given::Words(words) => {
            // The low word comes first.
            SpecValue::Bits(words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word)))
        }
        // Most likely a decimal comma.
        Given::List(_) => return Err(format!("is {}, which cannot hold a list", kind())),
    };
    let bits = value.bits_for(editor, ty).ok_or_else(|| format!("is {}, which cannot hold {value}", kind()))?;
    match editor.ty(ty) {
        Type::Bool => {
            editor.rewrite(constant, if bits != 0 { Op::SpecConstantTrue } else { Op::SpecConstantFalse }, ())
        }
        _ => editor.rewrite(constant, Op::SpecConstant, editor.literal_words(ty, bits)),
    }
    Ok(())
}

/// The same for a data constant.
fn set_data(editor: &mut Editor, constant: Inst, given: &Given) -> std::result::Result<(), String> {
    let words = match given {
        Given::Words(words) | Given::List(words) => words.clone(),
        Given::Scalar(value) => vec![value.as_word().ok_or_else(|| format!("is made of words, and {value} is none"))?],
    };
    match words_in_array(editor, editor.inst(constant).ty()) {
        Some(needed) if needed != words.len() as u64 => Err(format!("has {needed} words, not {}", words.len())),
        _ => {
            editor.rewrite(constant, Op::SpecConstantDataKHR, words);
            Ok(())
        }
    }
}

/// The words that an array of integers fills, unless its length is yet to be computed.
fn words_in_array(module: &Module, ty: Id) -> Option<u64> {
    let Type::Array { element, length } = module.ty(ty) else { return None };
    let Type::Int { width, .. } = module.ty(element) else { return None };
    let &length = module.def_as::<view::Number>(length)?.value.first()?;
    Some((u64::from(length) * u64::from(width)).div_ceil(32))
}
