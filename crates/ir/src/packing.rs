//! The alignment and size of types under Vulkan's layout rules ("Offset and Stride Assignment" in its specification).

/// A set of alignment rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// Everything is aligned like its scalars.
    Scalar,
    /// Vectors are aligned to two or four components: std430.
    Base,
    /// As `Base`, with arrays, matrices and structures rounded up to 16 bytes: std140.
    Extended,
}

impl Packing {
    /// The alignment of a vector whose scalars have this alignment. A scalar is a vector of one component.
    #[inline]
    pub fn vector_alignment(self, scalar: u32, components: u32) -> u32 {
        match components {
            _ if self == Self::Scalar => scalar,
            0 | 1 => scalar,
            2 => scalar.saturating_mul(2),
            _ => scalar.saturating_mul(4),
        }
    }

    /// The alignment of an array, a matrix or a structure, given the greatest alignment among its parts.
    #[inline]
    pub fn aggregate_alignment(self, widest_part: u32) -> u32 {
        widest_part.max(if self == Self::Extended { 16 } else { 1 })
    }

    /// The bytes that an array, a matrix or a structure keeps from the next member, if its parts end after `size`.
    #[inline]
    pub fn padded_size(self, size: u64, alignment: u32) -> u64 {
        if self == Self::Scalar { size } else { size.next_multiple_of(alignment.max(1).into()) }
    }

    /// The bytes from the start of an array to the end of its last element, which takes `last` bytes.
    /// A matrix is an array of the [vectors](MatrixLayout::vectors) that it is stored as.
    #[inline]
    pub fn array_size(count: u32, stride: u32, last: u64) -> u64 {
        (u64::from(count.saturating_sub(1)) * u64::from(stride)).saturating_add(last)
    }
}

/// How a member of a structure lays out the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// Its `MatrixStride`, or 0 if that is not stated.
    pub stride: u32,
    /// Whether it is decorated `RowMajor`.
    pub is_row_major: bool,
}

impl MatrixLayout {
    /// How many vectors a matrix is stored as, and how many components each of them has.
    #[inline]
    pub fn vectors(self, columns: u32, rows: u32) -> (u32, u32) {
        if self.is_row_major { (rows, columns) } else { (columns, rows) }
    }
}
