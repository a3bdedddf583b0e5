//! The host's names for what a shader reads and writes.

use std::fmt;

use spirv_kit_ir::grammar::{BuiltIn, StorageClass};

/// A descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// Its `DescriptorSet`.
    pub set: u32,
    /// Its `Binding`.
    pub binding: u32,
    /// Its index in an array of descriptors.
    pub element: u32,
}

/// A scalar of a stage's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Port {
    /// The scalar at this position in a built-in.
    BuiltIn(BuiltIn, u32),
    /// A location and a component. The second source of a blend has components from 4.
    Location(u32, u32),
    /// The scalar at this position in a variable that has no location, such as a ray's payload.
    Unlocated(StorageClass, u32),
}

/// Something that holds inputs or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Resource {
    /// A uniform or storage buffer.
    Buffer(Binding),
    /// The push constants.
    PushConstants,
    /// The record of a ray tracing shader.
    ShaderRecord,
    /// All memory that physical pointers reach; the offset is the address.
    Physical,
    /// A texel of a storage image. Each component takes eight bytes.
    Texel {
        /// The image.
        image: Binding,
        /// Three coordinates and a sample.
        at: [u32; 4],
    },
    /// An output of an invocation.
    Output {
        /// The index of the invocation.
        invocation: u32,
        /// The vertices emitted before, or the index into an output that is an array of vertices.
        vertex: u32,
        /// Which scalar.
        port: Port,
    },
    /// Something that an invocation asked of the pipeline, such as a discard or a ray. The opcode is at offset 0, and
    /// each scalar of the operands takes eight bytes after it.
    Event {
        /// The index of the invocation.
        invocation: u32,
        /// How many of its events came before.
        number: u32,
    },
}

/// Where a scalar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Place {
    /// What holds it.
    pub resource: Resource,
    /// Its first byte.
    pub offset: u64,
}

/// The bytes that each scalar of a texel or an event takes.
pub(crate) const WIDEST: u64 = 8;

impl Resource {
    pub(crate) fn at(self, offset: u64) -> Place {
        Place { resource: self, offset }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(f, ", element {}", self.element) }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(built_in, index) => write!(f, "{built_in}[{index}]"),
            Self::Location(location, component) => write!(f, "location {location}, component {component}"),
            Self::Unlocated(class, index) => write!(f, "{class}[{index}]"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = self.offset;
        let index = self.offset / WIDEST;
        match self.resource {
            Resource::Buffer(binding) => write!(f, "offset {offset} of the buffer at {binding}"),
            Resource::PushConstants => write!(f, "offset {offset} of the push constants"),
            Resource::ShaderRecord => write!(f, "offset {offset} of the shader record"),
            Resource::Physical => write!(f, "address {offset:#x}"),
            Resource::Texel { image, at } => write!(f, "component {index} of texel {at:?} of the image at {image}"),
            Resource::Output { invocation, vertex: 0, port } => write!(f, "output {port} of invocation {invocation}"),
            Resource::Output { invocation, vertex, port } => {
                write!(f, "output {port} for vertex {vertex} of invocation {invocation}")
            }
            Resource::Event { invocation, number } if offset == 0 => {
                write!(f, "event {number} of invocation {invocation}")
            }
            Resource::Event { invocation, number } => {
                write!(f, "scalar {index} of event {number} of invocation {invocation}")
            }
        }
    }
}
