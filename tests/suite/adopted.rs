//! What `drift-check adopt` writes compiles, and gives back the list that it was written from.

use crewmaster::Category;

#[expect(dead_code, reason = "only its list and its annotations are used")]
mod server {
    include!("../../drift-check/tests/adopt/after.rs");
}

#[test]
fn the_adopted_catalog_is_the_hand_written_one() {
    let catalog = crate::namespace("");
    for tool in server::list().as_array().unwrap() {
        let ours = catalog.action(tool["name"].as_str().unwrap()).unwrap();
        assert_eq!(
            (Some(ours.description()), ours.input_schema()),
            (tool["description"].as_str(), &tool["inputSchema"])
        );
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"]
            .map(|hint| tool["annotations"][hint].as_bool());
        assert_eq!(
            [
                ours.category().map(|category| category == Category::Read),
                ours.destructive(),
                ours.open_world()
            ],
            hints
        );
        assert_eq!(ours.title(), tool["annotations"]["title"].as_str());
    }
    assert!(catalog.action("debug").is_none());
}
