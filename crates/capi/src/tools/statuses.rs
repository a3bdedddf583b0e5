//! The `spv_result_t` of an invalid module.

use spirv_kit::binary::Error;
use spirv_kit::ir::Malformed;

use super::Status;

/// The codes of our rules, under the result that the reference most often gives for a breach. All others are `DATA`.
#[rustfmt::skip]
const RULES: &[(Status, &str)] = &[
    (Status::EXTENSION, "\
        missing-extension-or-version"),
    (Status::VALUE, "\
        literal-high-bits"),
    (Status::VERSION, "\
        extension-version version-too-new"),
    (Status::CAPABILITY, "\
        missing-capability tile-shading-stage unsupported-capability"),
    (Status::LAYOUT, "\
        function-frame graph-definition one-memory-model section-order variable-place"),
    (Status::BINARY, "\
        built-in-blocks entry-point function-linkage id-bound recursion reserved-opcode signedness switch type-limit \
        vulkan-storage-class workgroup-blocks"),
    (Status::CFG, "\
        back-edge block-order case-fall-through continue-construct entry-block-targeted header-dominance \
        maximal-reconvergence nesting-depth shared-merge structured-exit unstructured-selection"),
    (Status::ID, "\
        abort-message acceleration-structure-source access-chain-index access-chain-type access-decoration \
        aligned-value array-length binding-class block-array-access block-array-stride block-layout branch-target \
        buffer-pointer-class buffer-type buffer-variable-type built-in-location built-in-struct call-signature \
        callable-data-stage component-overflow component-type component-value conditional-branch \
        constant-constituents constant-data constant-operand constant-type control-barrier-scope \
        cooperative-function cooperative-layout cooperative-length cooperative-matrix-type cooperative-variable \
        copy-granularity copy-operands copy-size decoration-conflict decoration-form decoration-group \
        decoration-target derivative-group descriptor-layout dominance entry-point-signature fast-math-default \
        flat-input forward-pointer function-signature glsl-layout heap-opaque-member hit-attribute-stage \
        hit-attribute-store id-vector-type image-source incoming-callable-stage incoming-payload-stage \
        incomplete-layout initializer instruction-set-version instruction-stage interface-bfloat16 interface-bool \
        interface-float8 interface-list interface-pointer interlock-mode interpolated-fragment-output \
        interpolated-vertex-input interpolation-class invariant-class load-type location-class logical-copy \
        logical-pointer-result long-vector-class member-target memory-operands mesh-output-count mesh-output-load \
        missing-block missing-uniform-block mode-form narrow-access narrow-constant narrow-variable needless-layout \
        nested-block non-semantic-use one-task-payload opaque-member opaque-store operand-sort output-stage \
        per-vertex-place phi-edges phi-type phi-value-type physical-access-aligned physical-access-alignment \
        pointer-argument pointer-comparison pointer-in-variable pointer-operand push-constant-type ray-payload-stage \
        read-only-store reflection-operand repeated-input-built-in repeated-output-built-in resource-binding \
        return-type rounding-mode-target runtime-array-length runtime-array-place sampled-image-use sampler-source \
        shader-call-stage shader-record-stage shuffle-index spec-constant-operation specialized-vector \
        storage-class-stage store-type tensor-addressing tensor-addressing-type tensor-dimensions tensor-type \
        terminator-stage tile-attachment tile-image-stage type-operand undefined-id uniform-array-length \
        uniform-block-store uniform-constant-type untyped-data-type untyped-heap untyped-pointer-class \
        use-before-definition used-push-constants variable-type vector-component visible-bool vulkan-initializer \
        vulkan-model-decoration vulkan-rounding-mode wide-component-overflow wide-component-start \
        wide-component-vector workgroup-initializer workgroup-matrix-size workgroup-memory-stage workgroup-stage"),
];

pub(super) fn of_rule(code: &str) -> Status {
    RULES
        .iter()
        .find(|(_, codes)| codes.split(' ').any(|known| known == code))
        .map_or(Status::DATA, |&(status, _)| status)
}

pub(super) fn of_unreadable(error: &Error) -> Status {
    match error {
        Error::Malformed(bad)
            if matches!(
                bad.problem,
                Malformed::Redefined { .. } | Malformed::ZeroId | Malformed::NotAnImport { .. }
            ) =>
        {
            Status::ID
        }
        _ => Status::BINARY,
    }
}

#[test]
fn every_code_is_that_of_a_rule() {
    let unknown =
        RULES.iter().flat_map(|(_, codes)| codes.split(' ')).filter(|code| spirv_kit::val::rule_named(code).is_none());
    assert_eq!(Vec::from_iter(unknown), [""; 0]);
}
