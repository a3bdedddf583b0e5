//! Reads from CSV which devices each input is for.

use std::path::Path;

use crate::{Architecture, Error, Input, Target, Variant};

/// A kind of CSV table. Its first column names an input, or the end of its path, and the others are decimal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariantTable {
    /// `module,target,features`, with `/` between features.
    Targets,
    /// `module,category,family,op,architecture`
    Architectures,
}

fn number(field: &str) -> Result<u32, String> {
    field.trim().parse().map_err(|_| format!("`{field}` is not a decimal number of at most 32 bits"))
}

impl VariantTable {
    /// Adds each row to the [`Variant`] of the input that it names. `name` is what messages call the table.
    ///
    /// # Errors
    /// If the text is not such a table, or a row does not name exactly one input.
    pub fn read(self, name: &str, text: &[u8], inputs: &mut [Input<'_>]) -> Result<(), Error> {
        self.read_rows(text, inputs).map_err(|cause| Error::new("link-variant", format!("{name}: {cause}")))
    }

    fn header(self) -> &'static str {
        match self {
            Self::Targets => "module,target,features",
            Self::Architectures => "module,category,family,op,architecture",
        }
    }

    fn read_rows(self, text: &[u8], inputs: &mut [Input<'_>]) -> Result<(), String> {
        let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text);
        if !reader.headers().map_err(|error| error.to_string())?.iter().eq(self.header().split(',')) {
            return Err(format!("the first line must be `{}`", self.header()));
        }
        reader.records().try_for_each(|row| {
            let row = row.map_err(|error| error.to_string())?;
            // A spreadsheet writes its empty rows as commas.
            if row.iter().all(str::is_empty) {
                return Ok(());
            }
            let mut named = inputs.iter_mut().filter(|input| Path::new(input.name).ends_with(&row[0]));
            let added = match (named.next(), named.next()) {
                (Some(input), None) => self.add(&row, &mut input.variant),
                (Some(_), _) => Err(format!("`{}` names more than one input", &row[0])),
                (None, _) => Err(format!("`{}` names no input", &row[0])),
            };
            added.map_err(|cause| format!("line {}: {cause}", row.position().map_or(0, csv::Position::line)))
        })
    }

    fn add(self, row: &csv::StringRecord, variant: &mut Variant) -> Result<(), String> {
        match self {
            Self::Targets => {
                let features = row[2].split('/').filter(|feature| !feature.is_empty()).map(number);
                variant
                    .targets
                    .push(Target { target: number(&row[1])?, features: features.collect::<Result<_, _>>()? });
            }
            Self::Architectures => {
                let [category, family, op, architecture] = [1, 2, 3, 4].map(|column| number(&row[column]));
                variant.architectures.push(Architecture {
                    category: category?,
                    family: family?,
                    op: op?,
                    architecture: architecture?,
                });
            }
        }
        Ok(())
    }
}
