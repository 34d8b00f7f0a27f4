//! `TRYBUILD=overwrite` rewrites the expected errors.

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
