//! Property tests of export and diff, on seeded schemas. The jsonschema crate decides what is
//! valid.

use crewmaster::{ExportOptions, Format};
use fastrand::Rng;
use serde_json::json;

use crate::{generate, read, tool};

#[test]
fn an_export_lints_clean_for_its_own_format() {
    let mut exports = 0;
    for seed in 0..400 {
        let schema = generate::object(&mut Rng::with_seed(seed), 2);
        for options in
            Format::ALL.iter().flat_map(|&format| [ExportOptions::from(format), format.strict()])
        {
            let Ok(export) = tool(schema.clone()).export(options.clone()) else { continue };
            exports += 1;
            // An export cannot fix a parameter's name, or some limits of clients, so those findings
            // may remain.
            let mut findings = read(json!(export)).lint([options.clone()]);
            findings.retain(|finding| {
                let text = finding.to_string();
                let has_no_remedy = finding.rule() == "client-limit" && !text.contains("export");
                finding.is_error() || !text.contains("this parameter name") && !has_no_remedy
            });
            assert!(
                findings.is_empty(),
                "seed {seed}, {options:?}: {findings:#?}\n{schema}\n{}",
                json!(export)
            );
        }
    }
    assert!(exports > 3000, "{exports}");
}

#[test]
fn without_strict_mode_an_export_admits_all_that_the_catalog_does() {
    let mut admitted = 0;
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let schema = generate::object(&mut rng, 2);
        let Ok(export) = tool(schema.clone()).export(Format::Gemini) else { continue };
        let fitted = read(json!(export)).action("t").unwrap().input_schema().clone();
        let [before, after] =
            [&schema, &fitted].map(|schema| jsonschema::validator_for(schema).unwrap());
        for value in (0..30)
            .map(|_| generate::value(&mut rng, &schema, &schema, 4))
            .filter(|value| before.is_valid(value))
        {
            admitted += 1;
            assert!(after.is_valid(&value), "seed {seed}: {value}\n{schema}\n{fitted}");
        }
    }
    assert!(admitted > 1000, "{admitted}");
}

#[test]
fn when_diff_says_not_breaking_valid_arguments_stay_valid() {
    let (mut safe, mut admitted) = (0, 0);
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut pair = [(); 2].map(|()| generate::object(&mut Rng::with_seed(seed), 2));
        for _ in 0..rng.u8(1..4) {
            let side = rng.usize(..2);
            generate::mutate(&mut rng, &mut pair[side], true);
        }
        let [old, new] = &pair;
        if tool(old.clone())
            .diff(&tool(new.clone()))
            .first()
            .is_none_or(|change| change.is_breaking())
        {
            continue;
        }
        safe += 1;
        let [before, after] = [old, new].map(|schema| jsonschema::validator_for(schema).unwrap());
        for value in (0..40)
            .map(|_| generate::value(&mut rng, old, old, 4))
            .filter(|value| value.is_object() && before.is_valid(value))
        {
            admitted += 1;
            assert!(after.is_valid(&value), "seed {seed}: {value}\n{old}\n{new}");
        }
    }
    assert!(safe > 500 && admitted > 5000, "{safe} {admitted}");
}
