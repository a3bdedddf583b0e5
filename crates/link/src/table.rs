//! Reads from CSV which devices each input is for.

use std::path::Path;

use crate::{Architecture, Error, Input, Target, Variant};

/// A kind of CSV table. Its `module` column names an input, or the end of its path, and the others are decimal numbers.
///
/// The header gives the order of the columns, and whether commas, semicolons or tabs part them.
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

/// Spreadsheets write semicolons where the comma is the decimal sign.
fn delimiter(text: &[u8]) -> u8 {
    text.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',')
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
        let mut reader =
            csv::ReaderBuilder::new().trim(csv::Trim::All).flexible(true).delimiter(delimiter(text)).from_reader(text);
        let columns = self.columns(reader.headers().map_err(|error| error.to_string())?)?;
        let width = reader.headers().map_or(0, csv::StringRecord::len);
        reader.records().try_for_each(|row| {
            let row = row.map_err(|error| error.to_string())?;
            // A spreadsheet writes its empty rows as commas.
            if row.iter().all(str::is_empty) {
                return Ok(());
            }
            let line = row.position().map_or(0, csv::Position::line);
            // More fields are features with the wrong sign between them, and fewer a row that was cut short.
            if row.len() != width {
                return Err(format!("line {line} has {} fields, but the header has {width}", row.len()));
            }
            let fields = Vec::from_iter(columns.iter().map(|&column| &row[column]));
            let module = fields[0];
            let mut named =
                inputs.iter_mut().filter(|input| !module.is_empty() && Path::new(input.name).ends_with(module));
            let added = match (named.next(), named.next()) {
                (Some(input), None) => self.add(&fields, &mut input.variant),
                (Some(_), _) => Err(format!("`{module}` names more than one input")),
                (None, _) => Err(format!("`{module}` names no input")),
            };
            added.map_err(|cause| format!("line {line}: {cause}"))
        })
    }

    /// Where each of our columns is in a table with this header.
    fn columns(self, header: &csv::StringRecord) -> Result<Vec<usize>, String> {
        let position = |name: &str| {
            let mut found = header.iter().enumerate().filter(|(_, title)| title.eq_ignore_ascii_case(name));
            match (found.next(), found.next()) {
                (Some((column, _)), None) => Ok(column),
                _ => Err(format!("the first line must name the column `{name}` once, as in `{}`", self.header())),
            }
        };
        self.header().split(',').map(position).collect()
    }

    /// `row` has the fields in the order of [`header`](Self::header).
    fn add(self, row: &[&str], variant: &mut Variant) -> Result<(), String> {
        match (self, row) {
            (Self::Targets, &[_module, target, features]) => {
                let target = number(target)?;
                let features = features.split('/').filter(|feature| !feature.is_empty()).map(number);
                variant.targets.push(Target { target, features: features.collect::<Result<_, _>>()? });
            }
            (Self::Architectures, &[_module, category, family, op, architecture]) => {
                variant.architectures.push(Architecture {
                    category: number(category)?,
                    family: number(family)?,
                    op: number(op)?,
                    architecture: number(architecture)?,
                });
            }
            _ => unreachable!("a row has a field for each column"),
        }
        Ok(())
    }
}

#[test]
fn a_table_reads_the_same_as_spreadsheets_save_it() {
    let module = spirv_kit_ir::Module::new(spirv_kit_ir::grammar::Version::V1_6);
    let read = |text: &str| {
        let mut inputs = [Input::new("lib/a.spv", &module)];
        VariantTable::Targets.read("table", text.as_bytes(), &mut inputs).map(|()| inputs[0].variant.targets.clone())
    };
    let tables = [
        "module,target,features\na.spv,4,9/10\n",
        "Module;Target;Features\r\n \r\na.spv;4;9/10\r\n;;\r\n",
        "features\tnote\ttarget\tmodule\r9/10\tfast, new\t4\ta.spv",
    ];
    for table in tables {
        assert_eq!(read(table), Ok(vec![Target { target: 4, features: vec![9, 10] }]), "{table}");
    }
    assert!(read("module,target,features\na.spv,4,9,10").unwrap_err().to_string().contains("line 2 has 4 fields"));
    assert!(read("module,features\na.spv,9").unwrap_err().to_string().contains("`target`"));
}
