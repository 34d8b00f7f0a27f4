//! Tests of the fabric: its annotations match its code, and its handlers work.

use fabric::{Controller, Message};
use serde_json::json;

#[test]
fn the_annotations_match_the_dispatch() {
    drift_check::assert_no_drift!();
}

#[test]
fn the_catalog_is_the_committed_one() {
    crewmaster::assert_catalog!("tools.json");
}

#[test]
fn draining_moves_everything_or_nothing() {
    let mut controller = Controller::default();
    let mut send = |action, params| controller.deliver(&Message::new(action, params));
    send("enroll", json!({"region": "west", "agent": "big", "cores": 8})).unwrap();
    send("enroll", json!({"region": "west", "agent": "small", "cores": 2})).unwrap();
    assert_eq!(send("place", json!({"workload": "db", "cores": 4})), Ok(json!({"agent": "big"})));
    assert_eq!(
        send("place", json!({"workload": "web", "strategy": "pack"})),
        Ok(json!({"agent": "small"}))
    );

    assert_eq!(
        send("drain", json!({"region": "west", "agent": "big"})),
        Err("no room for `db`".into())
    );
    assert_eq!(
        send("retire", json!({"region": "west", "agent": "small"})),
        Ok(json!({"moved": {"web": "big"}}))
    );
    assert_eq!(
        send("listagents", json!({})).unwrap()["agentslist"][0]["workloads"],
        json!({"db": 4, "web": 1})
    );
}
