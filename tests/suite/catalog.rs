//! Manifests, the builder and the catalog file.

use crewmaster::{Catalog, Category, Service};
use fabric as _;
use serde_json::json;

fn fabric() -> Catalog {
    Catalog::builder().bundle("fabric").build().unwrap()
}

#[test]
fn another_crate_has_manifests_with_its_own_name_and_version() {
    let catalog = fabric();
    let heads: Vec<_> = catalog
        .manifests()
        .iter()
        .map(|manifest| (manifest.namespace(), manifest.bundle(), manifest.version()))
        .collect();
    assert_eq!(heads, [(Some("global"), "fabric", "1.2.0"), (Some("regional"), "fabric", "1.2.0")]);
}

#[test]
fn a_builder_prefixes_names_and_filters_actions() {
    let builder = Catalog::builder().prefix("prod").bundle("fabric");
    let catalog =
        builder.filter(|action| action.category() == Some(Category::Read)).build().unwrap();
    assert_eq!(
        catalog.actions().map(|action| action.name()).collect::<Vec<_>>(),
        ["prod_global_listagents", "prod_global_ping"]
    );
    assert_eq!(catalog.action("prod_global_ping").unwrap().binding().action(), "ping");
}

#[expect(dead_code, reason = "only described")]
struct Pump;

impl Default for Pump {
    #[crewmaster::action(namespace = "services")]
    fn default() -> Pump {
        Pump
    }
}

#[test]
fn services_are_listed_on_request_and_change_no_tool() {
    let with = Catalog::builder().namespace("services").include_services(true).build().unwrap();
    let without = crate::namespace("services");
    assert_eq!(
        with.manifests()[0].services(),
        [Service::Module("suite::catalog".into()), Service::Trait("core::default::Default".into())]
    );
    assert_eq!(without.manifests()[0].services(), []);
    assert!(with.actions().eq(without.actions()));
}

#[test]
fn the_file_reads_back_whole() {
    for catalog in [fabric(), crate::namespace("keys"), crate::namespace("params")] {
        assert_eq!(
            serde_json::from_str::<Catalog>(&serde_json::to_string(&catalog).unwrap()).unwrap(),
            catalog
        );
    }
}

#[test]
fn a_newer_format_and_a_repeated_name_are_refused() {
    let read =
        |file: serde_json::Value| serde_json::from_value::<Catalog>(file).unwrap_err().to_string();
    assert!(
        read(json!({"format": 2, "manifests": 0}))
            .contains("format 2, and this version reads format 1; upgrade")
    );
    let manifest = json!({"actions": [{"name": "a", "binding": {"action": "a"}}]});
    assert!(
        read(json!({"format": 1, "manifests": [manifest, manifest]}))
            .contains("two tools are named `a`")
    );
}
