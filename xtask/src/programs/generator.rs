//! Random GLSL compute shaders whose results are fully defined.
//!
//! Indices, shifts and divisors are kept in range, and loops are bounded. Floats are small whole numbers, so they are
//! exact at any precision. An invocation reads another's memory only between two barriers, and invocations share only
//! atomics whose order does not matter.

use super::types::{BOOL, INT, Scalar, Type, UINT};

/// The binding of the buffer that a program reaches only through its address.
pub(super) const ADDRESSED_BINDING: u32 = 5;

const HEADER: &str = include_str!("header.glsl");

/// Something that can be read, and perhaps assigned.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: String,
    pub(super) ty: Type,
    pub(super) is_writable: bool,
}

#[derive(Clone)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) result: Type,
    pub(super) parameters: Vec<Parameter>,
    pub(super) uses_subgroup: bool,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) ty: Type,
    pub(super) is_inout: bool,
}

/// A way to leave the current block early.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Break,
    Continue,
    Return,
}

/// What a program may use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Features {
    /// Only numbers of 32 bits, and no texel buffers.
    WebGpu,
    /// What shader model 5.0 has.
    Basic,
    WithInt64,
    /// Also pointers, which HLSL lacks, and subgroup operations, which vkd3d-compiler does not translate.
    All,
}

pub(super) struct Generator {
    pub(super) features: Features,
    pub(super) random: fastrand::Rng,
    names: u32,
    /// The scalars that this program computes with.
    pub(super) scalars: Vec<Scalar>,
    /// The types that it favours. The first is a matrix.
    pub(super) types: Vec<Type>,
    pub(super) scope: Vec<Place>,
    pub(super) functions: Vec<Function>,
    /// What the current function returns, how many more calls it may make, and whether it has a subgroup operation.
    pub(super) result: Type,
    pub(super) calls_left: u32,
    pub(super) uses_subgroup: bool,
    /// Even maximal reconvergence leaves open who runs a case of a switch together, so none has a subgroup operation.
    pub(super) is_in_switch: bool,
}

/// The source of the program with this seed.
pub(super) fn program(seed: u64, features: Features) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    // Without 16-bit arithmetic, the small types can only be loaded, stored and converted.
    let has_small_arithmetic = random.bool() && features > Features::WebGpu;
    let mut scalars = vec![Scalar::Int, Scalar::Int, Scalar::Uint, Scalar::Uint, Scalar::Float, Scalar::Float];
    scalars.push(Scalar::Bool);
    if features > Features::Basic {
        scalars.extend([Scalar::Int64, Scalar::Uint64]);
    }
    let mut source = String::from("#version 460\n");
    if has_small_arithmetic {
        scalars.extend([Scalar::Int16, Scalar::Uint16]);
        source += "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
    }
    let mut generator = Generator {
        features,
        random,
        names: 0,
        scalars,
        types: Vec::new(),
        scope: Vec::new(),
        functions: Vec::new(),
        result: INT,
        calls_left: 0,
        uses_subgroup: false,
        is_in_switch: false,
    };
    if features == Features::WebGpu {
        // Dawn could not bind them. The push constants keep their address, and so become a buffer of words.
        let lines = HEADER.split_inclusive('\n').filter(|line| !line.contains("Buffer "));
        return source + &String::from_iter(lines) + &generator.declarations().join("\n") + "\n";
    }
    source + HEADER + &generator.declarations().join("\n") + "\n"
}

pub(super) fn braced(lines: Vec<String>) -> Vec<String> {
    let indented = lines.into_iter().map(|line| format!("  {line}"));
    std::iter::once("{".to_owned()).chain(indented).chain(["}".to_owned()]).collect()
}

impl Generator {
    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Whether a piece of source keeps to the features. The header's two macros are the only ways to a pointer.
    pub(super) fn allows(&self, text: &str) -> bool {
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        (self.features == Features::All || !mentions(&["LINKED", "ROW("]))
            && (self.features > Features::WebGpu || !mentions(&["bytes[", "shorts[", "halves[", "texels", "palette"]))
    }

    pub(super) fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub(super) fn any_scalar(&mut self) -> Scalar {
        self.pick(&self.scalars.clone())
    }

    pub(super) fn any_type(&mut self) -> Type {
        if self.chance(70) { self.pick(&self.types.clone()) } else { self.pick(&[INT, UINT, BOOL]) }
    }

    /// Brings a new variable into scope, and gives its name.
    pub(super) fn add_variable(&mut self, prefix: &str, ty: Type, is_writable: bool) -> String {
        let text = self.fresh_name(prefix);
        self.scope.push(Place { text: text.clone(), ty, is_writable });
        text
    }

    fn declarations(&mut self) -> Vec<String> {
        let mut lines = self.choose_types();
        let shared = self.any_type();
        lines.push(format!("shared {} common_;", Type::array(shared.clone(), 4)));
        let cells = Type::array(Type::of(Scalar::Int, 4), 4);
        for (text, ty) in [("cells[ME]", cells), ("common_[ME]", shared.clone()), ("LINKED.values[ME]", INT)] {
            if self.allows(text) {
                self.scope.push(Place { text: text.to_owned(), ty, is_writable: true });
            }
        }
        for qualifier in ["", "", "const "] {
            let ty = self.any_type();
            let value = self.constant(&ty);
            let name = self.add_variable("g", ty.clone(), qualifier.is_empty());
            lines.push(format!("{qualifier}{ty} {name} = {value};"));
        }
        for _ in 0..self.random.u32(1..=3) {
            lines.extend(self.function());
        }
        lines.extend(self.main(&shared));
        lines
    }

    /// Fills `types`, and gives the declarations of the structs among them.
    fn choose_types(&mut self) -> Vec<String> {
        self.types = vec![Type::Matrix { columns: self.random.usize(2..=4), rows: self.random.usize(2..=3) }];
        for _ in 0..4 {
            let vector = Type::of(self.any_scalar(), self.random.usize(1..=4));
            self.types.push(vector);
        }
        let mut declarations = Vec::new();
        for _ in 0..2 {
            let array = Type::array(self.any_type(), self.random.usize(1..=3));
            self.types.push(array);
            let members: Vec<Type> = (0..self.random.usize(1..=3)).map(|_| self.any_type()).collect();
            let fields: String = members.iter().enumerate().map(|(index, ty)| format!("{ty} m{index}; ")).collect();
            let name = self.fresh_name("S");
            declarations.push(format!("struct {name} {{ {fields}}};"));
            self.types.push(Type::Struct { name, members: members.into() });
        }
        declarations
    }

    fn function(&mut self) -> Vec<String> {
        let outer_scope = self.scope.len();
        self.result = self.any_type();
        self.calls_left = 2;
        self.uses_subgroup = false;
        let mut parameters = Vec::new();
        let mut declared = Vec::new();
        for _ in 0..self.random.u32(0..=3) {
            let parameter = Parameter { ty: self.any_type(), is_inout: self.random.bool() };
            let name = self.add_variable("p", parameter.ty.clone(), true);
            declared.push(format!("{} {} {name}", if parameter.is_inout { "inout" } else { "in" }, parameter.ty));
            parameters.push(parameter);
        }
        let mut body = Vec::new();
        for _ in 0..self.random.u32(1..=3) {
            body.extend(self.statement(2, &[Exit::Return]));
        }
        body.push(self.leave(&[Exit::Return]));
        self.scope.truncate(outer_scope);

        let name = self.fresh_name("f");
        let head = format!("{} {name}({})", self.result, declared.join(", "));
        self.functions.push(Function {
            name,
            result: self.result.clone(),
            parameters,
            uses_subgroup: self.uses_subgroup,
        });
        [vec![head], braced(body)].concat()
    }

    fn main(&mut self, shared: &Type) -> Vec<String> {
        self.calls_left = 5;
        let mut body = vec![format!("common_[ME] = {};", self.constant(shared))];
        for _ in 0..3 {
            let ty = self.any_type();
            body.push(self.declare(ty));
        }
        for _ in 0..self.random.u32(3..=5) {
            body.extend(self.statement(3, &[]));
            if self.chance(20) {
                let name = self.add_variable("v", shared.clone(), true);
                body.push(format!("barrier(); {shared} {name} = common_[(ME + 1u) % 4u]; barrier();"));
            }
        }
        for place in self.scope.clone() {
            body.extend(self.observe(&place));
        }
        body.push("results[ME] = hash;".to_owned());
        [vec!["void main() [[maximally_reconverges]]".to_owned()], braced(body)].concat()
    }
}
