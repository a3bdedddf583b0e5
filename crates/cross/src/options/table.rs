//! One row declares an option: its field, its default, its text, its flags and its number in the C interface.
//!
//! The command line, the manual and the C interface read the rows, so none of them has a list of its own.

use super::values::Operands;
use crate::Error;

/// A set of options that can be listed, and set by their spellings.
pub trait OptionTable: Default + 'static {
    /// A row for each field, and one for each option of SPIRV-Cross that is needless here.
    const SETTINGS: &'static [Setting<Self>];

    /// Applies a flag, given without its dashes, and says whether these options have it.
    ///
    /// # Errors
    /// If an operand is missing, or is not what the flag takes.
    fn apply_flag(&mut self, name: &str, operands: &[&str]) -> Result<bool, Error> {
        let mut is_known = false;
        for setting in Self::SETTINGS {
            let Some(flag) = setting.flags().find(|flag| flag.name == name) else { continue };
            is_known = true;
            match flag.operands {
                FlagOperands::Given(_) => setting.set(self, operands)?,
                FlagOperands::Implied(value) => setting.set(self, &[value])?,
            }
        }
        Ok(is_known)
    }

    /// Sets the option with this [field](Setting::field) from the operands of its flag, or without any resets it. It
    /// says whether these options have such a field with a flag or a number.
    ///
    /// # Errors
    /// If an operand is missing, or is not what the option takes.
    fn apply_field(&mut self, field: &str, operands: &[&str]) -> Result<bool, Error> {
        let is_it = |setting: &&Setting<Self>| setting.field == Some(field) && setting.setter.is_some();
        let Some(setting) = Self::SETTINGS.iter().find(is_it) else { return Ok(false) };
        if operands.is_empty() {
            (setting.reset)(self);
        } else {
            setting.set(self, operands)?;
        }
        Ok(true)
    }

    /// Sets the option that has this [number](COption::number) in the C interface, and says whether these options have it.
    ///
    /// # Errors
    /// If the option cannot have this value.
    fn apply_c_option(&mut self, number: u32, value: u32) -> Result<bool, Error> {
        let find =
            |setting: &'static Setting<Self>| Some((setting, setting.c_options().find(|own| own.number == number)?));
        let Some((setting, option)) = Self::SETTINGS.iter().find_map(find) else { return Ok(false) };
        let value = if option.is_opposite { u32::from(value == 0) } else { value };
        setting.set(self, &[itoa::Buffer::new().format(value)])?;
        Ok(true)
    }
}

pub(crate) type Setter<Options> = fn(&mut Options, &mut Operands<'_>) -> Result<(), Error>;

/// One option.
#[derive(Debug)]
pub struct Setting<Options> {
    pub(crate) field: Option<&'static str>,
    /// The lines of the doc comment, each with its leading space.
    pub(crate) documentation: &'static str,
    pub(crate) spellings: &'static [Spelling],
    pub(crate) setter: Option<Setter<Options>>,
    pub(crate) reset: fn(&mut Options),
}

impl<Options> Setting<Options> {
    /// The name of its field. An option that is needless here has none: it is accepted, and changes nothing.
    pub fn field(&self) -> Option<&'static str> {
        self.field
    }

    /// What it does, or why it is needless.
    pub fn description(&self) -> &'static str {
        self.documentation.trim_start()
    }

    /// The flags that set it.
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        self.spellings.iter().filter_map(|spelling| match *spelling {
            Spelling::Flag(flag) => Some(flag),
            Spelling::C(_) => None,
        })
    }

    /// Its names in the C interface. Some options have an older name too.
    pub fn c_options(&self) -> impl Iterator<Item = COption> {
        self.spellings.iter().filter_map(|spelling| match *spelling {
            Spelling::C(option) => Some(option),
            Spelling::Flag(_) => None,
        })
    }

    fn set(&self, options: &mut Options, operands: &[&str]) -> Result<(), Error> {
        self.setter.map_or(Ok(()), |setter| setter(options, &mut Operands::new(operands)))
    }
}

/// A flag of `spvc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flag {
    /// Its name, without the dashes.
    pub name: &'static str,
    /// What follows it.
    pub operands: FlagOperands,
    /// What it does, where the option's description does not say that.
    pub help: Option<&'static str>,
}

/// Where the value of a [`Flag`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagOperands {
    /// From the arguments that follow it, which the help calls by these names.
    Given(&'static [&'static str]),
    /// It stands alone, and means this value.
    Implied(&'static str),
}

/// A value of `spvc_compiler_option`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct COption {
    /// Its number, without the bit that names its language.
    pub number: u32,
    /// Its name, without `SPVC_COMPILER_OPTION_`.
    pub name: &'static str,
    /// Whether it is true when the field is false.
    pub is_opposite: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Spelling {
    Flag(Flag),
    C(COption),
}

/// A flag that turns its option on.
pub(crate) const fn on(name: &'static str) -> Spelling {
    Spelling::Flag(Flag { name, operands: FlagOperands::Implied("1"), help: None })
}

/// A flag that turns its option off.
pub(crate) const fn off(name: &'static str, help: &'static str) -> Spelling {
    sets(name, "0", help)
}

/// A flag that gives its option one value.
pub(crate) const fn sets(name: &'static str, value: &'static str, help: &'static str) -> Spelling {
    Spelling::Flag(Flag { name, operands: FlagOperands::Implied(value), help: Some(help) })
}

/// A flag with operands. For a list, each use adds an element.
pub(crate) const fn takes(name: &'static str, operands: &'static [&'static str]) -> Spelling {
    Spelling::Flag(Flag { name, operands: FlagOperands::Given(operands), help: None })
}

/// An option of the C interface.
pub(crate) const fn c(number: u32, name: &'static str) -> Spelling {
    Spelling::C(COption { number, name, is_opposite: false })
}

/// An option of the C interface that says the opposite of its field.
pub(crate) const fn c_opposite(number: u32, name: &'static str) -> Spelling {
    Spelling::C(COption { number, name, is_opposite: true })
}

/// Declares a struct of options with its `Default` and its [`OptionTable`].
///
/// A row is `field: Type = default => [spellings];`, where the default and the spellings may be left out. The type of a
/// row with spellings is an [`OptionValue`](super::values::OptionValue), and its text is also the flag's help, so it has
/// no links. A block `needless { … }` may follow, whose rows are a reason and spellings.
macro_rules! options {
    (
        $(#[doc = $about:literal])+
        pub struct $name:ident {
            $(
                $(#[doc = $line:literal])+
                $field:ident: $type:ty $(= $default:expr)? $(=> [$($spelling:expr),+ $(,)?])?;
            )+
        }
        $(needless {
            $(
                $(#[doc = $reason:literal])+
                [$($needless:expr),+ $(,)?];
            )+
        })?
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $line])+ pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: options!(@default $($default)?),)+ }
            }
        }

        impl $crate::OptionTable for $name {
            const SETTINGS: &'static [$crate::Setting<Self>] = &[
                $($crate::Setting {
                    field: Some(stringify!($field)),
                    documentation: concat!($($line),+),
                    spellings: &[$($($spelling),+)?],
                    setter: options!(@setter $field $($($spelling),+)?),
                    reset: |options| options.$field = options!(@default $($default)?),
                },)+
                $($($crate::Setting {
                    field: None,
                    documentation: concat!($($reason),+),
                    spellings: &[$($needless),+],
                    setter: None,
                    reset: |_| {},
                },)+)?
            ];
        }
    };
    (@default) => { Default::default() };
    (@default $value:expr) => { $value };
    (@setter $field:ident) => { None };
    (@setter $field:ident $($spelling:expr),+) => {
        Some(|options, operands| $crate::options::values::OptionValue::update(&mut options.$field, operands))
    };
}

pub(crate) use options;
