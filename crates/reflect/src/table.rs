//! An entry point's resources as text for people.

use std::fmt::Write;

use hashbrown::HashSet;
use spirv_kit_ir::Id;

use crate::spelling::{format_name, scalar_name, stage_label};
use crate::{Access, DataType, Element, EntryPoint, Length, Member, Reflection, Resource, ResourceKind};

/// A longer cell pushes the rest of its own row aside, and does not widen all the others.
const WIDEST_COLUMN: usize = 48;

impl Reflection<'_> {
    /// Tables of an entry point's resources, inputs and outputs, of the specialization constants, and of the structs
    /// that the resources hold. Without an entry point, all resources are listed. The form is not for programs to read.
    pub fn to_table(&self, entry: Option<&EntryPoint<'_>>) -> String {
        let mut text = String::new();
        let entries = self.entry_points().map(|other| {
            let sides = other.workgroup_size.map(|size| size.sides.map(|side| self.show_length(side)).join(" x "));
            let shown = if Some(&other) == entry { "yes" } else { "no" };
            [other.name.to_string(), stage_label(other.stage), sides.unwrap_or_default(), shown.to_owned()]
        });
        write_table(&mut text, "Entry points", ["name", "stage", "workgroup", "shown"], entries);

        let mut resources: Vec<_> =
            entry.map_or_else(|| self.resources().collect(), |entry| self.resources_of(entry).collect());
        resources.sort_by_key(|resource| {
            (resource.set.is_none(), resource.set, resource.binding, resource.kind, resource.location)
        });
        let used: Option<HashSet<Id>> =
            entry.map(|entry| self.module.used_variables(entry.function).into_iter().collect());
        let is_used = |resource: &Resource<'_>| {
            show(used.as_ref().map(|used| if used.contains(&resource.id) { "yes" } else { "no" }))
        };
        let (interface, bound): (Vec<_>, Vec<_>) =
            resources.iter().partition(|resource| resource.kind >= ResourceKind::Input);

        let rows = bound.into_iter().map(|resource| {
            let [set, binding, size] = [show(resource.set), show(resource.binding), show(resource.size)];
            let kind = kind_name(resource.kind).to_owned();
            let access = access_name(resource.access()).to_owned();
            [set, binding, kind, label(resource), self.show_type(&resource.ty), access, size, is_used(resource)]
        });
        write_table(
            &mut text,
            "Resources",
            ["set", "binding", "kind", "name", "type", "access", "bytes", "used"],
            rows,
        );

        let rows = interface.into_iter().map(|resource| {
            let place = resource.built_in.map_or_else(|| show(resource.location), |built_in| built_in.to_string());
            let [component, index] = [resource.component, resource.index].map(show);
            let kind = kind_name(resource.kind).to_owned();
            [kind, place, component, index, label(resource), self.show_type(&resource.ty), is_used(resource)]
        });
        write_table(&mut text, "Interface", ["kind", "location", "component", "index", "name", "type", "used"], rows);

        let rows = self.spec_constants().map(|constant| {
            [constant.spec_id.to_string(), show(constant.name), scalar_name(constant.ty), constant.default.to_string()]
        });
        write_table(&mut text, "Specialization constants", ["id", "name", "type", "default"], rows);
        self.write_structs(&mut text, &resources);
        text
    }

    fn write_structs(&self, text: &mut String, resources: &[Resource<'_>]) {
        let mut pending: Vec<Id> = resources.iter().rev().map(|resource| resource.ty.id).collect();
        let mut seen = HashSet::new();
        while let Some(ty) = pending.pop().map(|id| self.data_type(id)) {
            if !seen.insert(ty.element_id) {
                continue;
            }
            if let Element::Pointer { pointee } = ty.element {
                pending.extend(pointee);
            }
            let Some(layout) = self.layout(ty.element_id) else { continue };
            pending.extend(layout.members.iter().rev().map(|member| member.ty.id));
            let size = layout.size.map(|size| format!(", {size} bytes")).unwrap_or_default();
            let title = format!("Struct {}{size}", self.element_name(&ty));
            let header = ["offset", "bytes", "location", "name", "type", "array stride", "matrix stride"];
            write_table(text, &title, header, layout.members.iter().map(|member| self.member_row(member)));
        }
    }

    fn member_row(&self, member: &Member<'_>) -> [String; 7] {
        let strides: Vec<_> =
            member.ty.dimensions.iter().filter_map(|dimension| Some(dimension.stride?.to_string())).collect();
        [
            show(member.offset),
            show(member.offset.and(member.size)),
            member.built_in.map_or_else(|| show(member.location), |built_in| built_in.to_string()),
            show(member.name.as_ref()),
            self.show_type(&member.ty),
            strides.join(", "),
            show(member.matrix_stride) + if member.row_major { " (row-major)" } else { "" },
        ]
    }

    fn show_type(&self, ty: &DataType) -> String {
        let mut name = match ty.element {
            Element::Pointer { pointee: Some(pointee) } => self.element_name(&self.data_type(pointee)) + "*",
            _ => self.element_name(ty),
        };
        name.extend(ty.dimensions.iter().map(|dimension| format!("[{}]", self.show_length(dimension.length))));
        name.extend(ty.image().and_then(|image| image.format).map(|format| format!(" ({})", format_name(format))));
        name
    }

    fn show_length(&self, length: Length) -> String {
        let Length::Specialized { constant, default } = length else { return show(length.value()) };
        let name = self.name(constant).map_or_else(|| constant.to_string(), Into::into);
        default.map_or_else(|| name.clone(), |default| format!("{name}={default}"))
    }
}

fn show(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn label(resource: &Resource<'_>) -> String {
    resource.name.as_ref().map_or_else(|| resource.id.to_string(), ToString::to_string)
}

fn kind_name(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::UniformBuffer => "uniform buffer",
        ResourceKind::StorageBuffer => "storage buffer",
        ResourceKind::CombinedImageSampler => "image and sampler",
        ResourceKind::SampledImage => "sampled image",
        ResourceKind::StorageImage => "storage image",
        ResourceKind::Sampler => "sampler",
        ResourceKind::SubpassInput => "subpass input",
        ResourceKind::AccelerationStructure => "acceleration structure",
        ResourceKind::Tensor => "tensor",
        ResourceKind::AtomicCounter => "atomic counter",
        ResourceKind::PlainUniform => "uniform",
        ResourceKind::DescriptorHeap => "descriptor heap",
        ResourceKind::Unknown => "unknown",
        ResourceKind::PushConstants => "push constants",
        ResourceKind::ShaderRecord => "shader record",
        ResourceKind::Input | ResourceKind::BuiltInInput => "input",
        ResourceKind::Output | ResourceKind::BuiltInOutput => "output",
    }
}

fn access_name(access: Access) -> &'static str {
    match access {
        Access::None => "none",
        Access::Read => "read",
        Access::Write => "write",
        Access::ReadWrite => "read, write",
    }
}

/// Leaves out a table without rows, and columns without values.
fn write_table<const N: usize>(
    text: &mut String,
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    if rows.is_empty() {
        return;
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let _ = writeln!(text, "{}{}", if text.is_empty() { "" } else { "\n" }, printable(title));
    for row in [header.map(str::to_owned)].iter().chain(&rows) {
        for column in (0..N).filter(|&column| widths[column] > 0) {
            let _ = write!(text, "  {:1$}", row[column], widths[column].clamp(header[column].len(), WIDEST_COLUMN));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
}

/// A name must not break its row, or command a terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }).collect()
}
