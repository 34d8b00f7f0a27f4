//! `Registry::mount`: a user's own dispatcher as the handler of a catalog's actions.

use std::time::Duration;

use crewmaster::{Call, Catalog, Context, ErrorKind, Registry};
use fabric::{Controller, Message};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::namespace;
use crate::support::call;

pub fn fabric() -> Registry {
    let (mut registry, catalog) =
        (Registry::new(), Catalog::builder().bundle("fabric").build().unwrap());
    let deliver = |controller: &mut Controller, call: Call| {
        controller.deliver(&Message::new(call.action(), call.arguments().clone()))
    };
    registry.mount_blocking_mut(&catalog, Controller::default(), deliver).unwrap();
    registry
}

#[tokio::test]
async fn the_fabric_is_callable_with_validated_arguments() {
    let registry = fabric();
    call(&registry, "regional_enroll", json!({"region": "west", "agent": "big", "cores": "8"}))
        .await
        .unwrap();
    assert_eq!(
        call(&registry, "global_place", json!({"workload": "db"})).await.unwrap(),
        r#"{"agent":"big"}"#
    );
    let error =
        call(&registry, "global_place", json!({"workload": "x", "cores": 0})).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArguments);
    let error = call(&registry, "regional_retire", json!({"region": "west", "agent": "big"}))
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string()),
        (ErrorKind::Handler, "no room for `db`".to_owned())
    );
    // Routing parameters are for the mesh, so a mounted call is not refused for lacking them.
    assert_eq!(
        call(&registry, "regional_enroll", json!({"cores": 1})).await.unwrap_err().kind(),
        ErrorKind::Handler
    );
}

#[crewmaster::action(namespace = "mounted", msg_type = "CONFIG")]
#[param(seconds: u64, default = 0)]
async fn work(log: &mut Vec<u64>, call: &Call) -> String {
    let seconds = call.arguments()["seconds"].as_u64().unwrap();
    assert_ne!(seconds, 13);
    sleep(Duration::from_secs(seconds)).await;
    log.push(seconds);
    format!("{} {} {log:?}", call.namespace().unwrap(), call.msg_type())
}

#[tokio::test(start_paused = true)]
async fn a_mounted_action_runs_to_its_end_and_one_at_a_time() {
    let (mut registry, context) = (Registry::new(), Context::default());
    registry
        .mount_mut(&namespace("mounted"), Vec::new(), |mut log, call| async move {
            work(&mut log, &call).await
        })
        .unwrap();
    let impatient = async |text| {
        timeout(Duration::from_secs(1), registry.call("mounted_work", text, &context)).await
    };
    assert!(impatient(r#"{"seconds": 100}"#).await.is_err());
    // This call times out while it waits for the first, so it never runs.
    assert!(impatient(r#"{"seconds": 7}"#).await.is_err());
    assert_eq!(
        call(&registry, "mounted_work", json!({"seconds": 13})).await.unwrap_err().kind(),
        ErrorKind::Panic
    );
    assert_eq!(
        call(&registry, "mounted_work", json!({})).await.unwrap(),
        "mounted CONFIG [100, 0]"
    );
}

#[tokio::test(start_paused = true)]
async fn calls_of_a_shared_dispatcher_overlap() {
    let mut registry = Registry::new();
    registry
        .mount(&namespace("mounted"), |call| async move { work(&mut Vec::new(), &call).await })
        .unwrap();
    let (start, slow) =
        (tokio::time::Instant::now(), || call(&registry, "mounted_work", json!({"seconds": 60})));
    tokio::try_join!(slow(), slow()).unwrap();
    assert_eq!(start.elapsed().as_secs(), 60);
    assert!(registry.mount_blocking(&namespace("mounted"), |_| ()).is_err());
    assert!(
        registry
            .mount_blocking(&namespace("tools"), |_| ())
            .unwrap_err()
            .to_string()
            .contains("no actions")
    );
}
