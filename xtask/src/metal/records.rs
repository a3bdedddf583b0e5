//! Where the scalars of a structure in our text lie, as a host works that out from Metal's sizes and alignments.

use std::ops::Range;

use spirv_kit::interp::Port;

#[derive(Clone, Default)]
struct Layout {
    size: usize,
    align: usize,
    /// The bytes of each scalar, in order.
    scalars: Vec<Range<usize>>,
}

impl Layout {
    fn repeated(&self, count: usize) -> Self {
        let mut array = Self::default();
        (0..count).for_each(|_| array.append(self));
        array
    }

    fn append(&mut self, part: &Self) {
        let start = self.size.next_multiple_of(part.align);
        self.scalars.extend(part.scalars.iter().map(|bytes| start + bytes.start..start + bytes.end));
        self.size = start + part.size;
        self.align = self.align.max(part.align);
    }

    fn padded(self) -> Option<Self> {
        Some(Self { size: self.size.checked_next_multiple_of(self.align)?, ..self })
    }
}

/// The name and the layout of each member of a structure.
fn members<'t>(text: &'t str, structure: &str) -> Option<Vec<(&'t str, Layout)>> {
    let (_, rest) = text.split_once(&format!("struct {structure}\n{{\n"))?;
    let member = |line: &'t str| {
        let (ty, declarator) = line.trim().strip_suffix(';')?.rsplit_once(' ')?;
        let mut pieces = declarator.split('[');
        let name = pieces.next()?;
        let count = pieces.map(|length| length.strip_suffix(']')?.parse::<usize>().ok()).product::<Option<usize>>()?;
        Some((name, layout(text, ty)?.repeated(count)))
    };
    rest.lines().take_while(|line| *line != "};").map(member).collect()
}

fn layout(text: &str, ty: &str) -> Option<Layout> {
    if let Some(arguments) = ty.strip_prefix("spvArray<") {
        let (element, length) = arguments.strip_suffix('>')?.rsplit_once(", ")?;
        return Some(layout(text, element)?.repeated(length.parse().ok()?));
    }
    if let Some(members) = members(text, ty) {
        let mut whole = Layout::default();
        members.iter().for_each(|(_, member)| whole.append(member));
        return whole.padded();
    }
    let (name, shape) = ty.split_at(ty.find(|letter: char| letter.is_ascii_digit()).unwrap_or(ty.len()));
    let size = match name.strip_prefix('u').unwrap_or(name) {
        "half" | "short" => 2,
        "float" | "int" => 4,
        "long" => 8,
        _ => return None,
    };
    let (columns, rows) = shape.split_once('x').unwrap_or(("1", if shape.is_empty() { "1" } else { shape }));
    let rows: usize = rows.parse().ok()?;
    let scalar = Layout { size, align: size, scalars: Vec::from_iter(std::iter::once(0..size)) };
    let vector = Layout { align: size * rows.next_power_of_two(), ..scalar.repeated(rows) };
    Some(vector.padded()?.repeated(columns.parse().ok()?))
}

/// The structure of a vertex, whose members are in the order of their locations, with the built-ins after them.
#[derive(Default)]
pub(super) struct Record {
    pub(super) size: usize,
    /// The bytes of each scalar that has a location.
    located: Vec<Range<usize>>,
    /// Those of each built-in, by its name in SPIR-V.
    built_ins: Vec<(String, Vec<Range<usize>>)>,
}

impl Record {
    /// A structure that the text lacks is empty. One with a type that is not known here is `None`.
    pub(super) fn parse(text: &str, structure: &str) -> Option<Self> {
        let mut record = Self::default();
        if !text.contains(&format!("struct {structure}\n")) {
            return Some(record);
        }
        let mut whole = Layout::default();
        for (name, member) in members(text, structure)? {
            whole.append(&member);
            let scalars = std::mem::take(&mut whole.scalars);
            match name.strip_prefix("gl_") {
                Some(built_in) => record.built_ins.push((built_in.into(), scalars)),
                None => record.located.extend(scalars),
            }
        }
        record.size = whole.padded()?.size;
        Some(record)
    }

    /// Whether its scalars are those of `ports`, without gaps for components that no variable has.
    pub(super) fn fits(&self, ports: &[Port]) -> bool {
        ports.iter().filter(|port| !matches!(port, Port::BuiltIn(..))).count() == self.located.len()
    }

    /// The bytes of one of `ports`, which are all those of a vertex, in order.
    pub(super) fn bytes(&self, ports: &[Port], port: Port) -> Option<Range<usize>> {
        let Port::BuiltIn(built_in, index) = port else {
            let position = ports.iter().filter(|own| !matches!(own, Port::BuiltIn(..))).position(|&own| own == port)?;
            return self.located.get(position).cloned();
        };
        let (_, scalars) = self.built_ins.iter().find(|(name, _)| Some(name.as_str()) == built_in.name())?;
        scalars.get(index as usize).cloned()
    }
}
