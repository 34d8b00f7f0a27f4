//! Our own examples have no drift and no warning, and that verdict rests on a comparison.

use std::fs;
use std::path::Path;

use crate::report::{self, Fault};
use crate::{project, run};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

#[test]
fn every_example_passes_with_warnings_denied() {
    for example in fs::read_dir(EXAMPLES).unwrap() {
        let path = example.unwrap().path();
        let (status, said, complaint) =
            run(&project(&[]), &[path.to_str().unwrap(), "--deny-warnings"]);
        assert_eq!(status, 0, "{said}{complaint}");
    }
}

#[test]
fn a_renamed_field_in_a_reply_of_the_fabric_is_caught() {
    let renamed = [("listagents", "agentslist"), ("place", "agent"), ("drain", "moved")];
    let folder = project(&[("Cargo.toml", "[package]\nname = \"fabric\"\n"), ("src/lib.rs", "")]);
    for file in fs::read_dir(Path::new(EXAMPLES).join("fabric/src")).unwrap() {
        let file = file.unwrap();
        let mut text = fs::read_to_string(file.path()).unwrap();
        for (_, field) in renamed {
            text = text.replace(&format!("Ok(json!({{\"{field}\":"), "Ok(json!({\"other\":");
        }
        fs::write(folder.path().join("src").join(file.file_name()), text).unwrap();
    }
    let report = report::of(&folder, &["."]).unwrap_or_else(|failure| panic!("{failure}"));
    let expected =
        renamed.map(|(action, field)| Fault::new("result-shape", Some(action), Some(field)));
    assert_eq!(report.errors(), expected.into());
}
