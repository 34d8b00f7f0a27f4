//! The MCP server as an OAuth resource server, with the tracker example's verifier of JWTs.

#[path = "../../examples/hosts/examples/tracker/jwt.rs"]
mod jwt;

use std::future::ready;
use std::time::SystemTime;

use crewmaster::mcp::{AccessToken, OAuth, Server};
use crewmaster::{Call, Context, Error, ErrorKind, Identity, Registry, Tool};
use jsonwebtoken::jwk::{Jwk, JwkSet};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::support::{echo, registry_of, schema};
use crate::web::Web;

const RESOURCE: &str = "https://tools.test/mcp";
const ISSUER: &str = "https://login.test";
const METADATA: &str = "/.well-known/oauth-protected-resource/mcp";

/// Makes an Ed25519 key. In PKCS #8 that is a fixed header followed by the seed.
fn key(seed: u8) -> EncodingKey {
    let heading = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    EncodingKey::from_ed_der(&[&heading[..], &[seed; 32]].concat())
}

fn token(seed: u8, changes: Value) -> String {
    let expires = jsonwebtoken::get_current_timestamp() + 600;
    let mut claims =
        json!({"iss": ISSUER, "aud": RESOURCE, "sub": "ada", "exp": expires, "scope": "use"});
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let header = Header { kid: Some("k".to_owned()), ..Header::new(Algorithm::EdDSA) };
    format!("Bearer {}", jsonwebtoken::encode(&header, &claims, &key(seed)).unwrap())
}

fn bearing(web: &Web, changes: Value) -> Web {
    web.with("Authorization", &token(1, changes))
}

fn oauth() -> OAuth {
    let mut public = Jwk::from_encoding_key(&key(1), Algorithm::EdDSA).unwrap();
    public.common.key_id = Some("k".to_owned());
    let issuer = jwt::Issuer::new(ISSUER, JwkSet { keys: vec![public] });
    let oauth = OAuth::new(RESOURCE, ISSUER, move |token| ready(issuer.verify(&token))).unwrap();
    oauth.require_scope("use").unwrap().advertise_scope("extra").unwrap()
}

fn tools() -> Registry {
    let whoami = async |call: Call| {
        json!([call.context().identity().map(Identity::subject), call.context().plan_id()])
    };
    let burn = echo(schema("burn_beans")).with_required_scopes(["beans", "fire"]);
    registry_of([Tool::new(schema("whoami"), whoami), echo(schema("count_beans")), burn])
}

fn server() -> Server {
    Server::new(tools())
        .name("beans")
        .context(Context::default().with_plan_id("kept"))
        .oauth(oauth())
}

#[tokio::test]
async fn the_challenge_leads_to_the_metadata() {
    let service = server().into_service();
    let router = axum::Router::new()
        .route_service(&oauth().metadata_path(), service.clone())
        .route_service("/mcp", service);
    for web in [Web::of(server()).await, Web::of_router(router).await] {
        let expected = format!(
            r#"Bearer resource_metadata="https://tools.test{METADATA}", scope="beans extra fire use""#
        );
        for method in ["POST", "GET", "DELETE"] {
            let reply = web.send(method, "/mcp?access_token=x", "").await;
            assert_eq!((reply.status(), reply.header("www-authenticate")), (401, Some(&*expected)));
        }
        assert_eq!(
            web.send("GET", METADATA, "").await.json(),
            json!({
                "resource": RESOURCE, "resource_name": "beans", "authorization_servers": [ISSUER],
                "scopes_supported": ["beans", "extra", "fire", "use"], "bearer_methods_supported": ["header"],
            })
        );
    }
}

#[tokio::test]
async fn a_wrong_expired_or_misaddressed_token_is_refused() {
    let web = Web::of(server()).await;
    for wrong in [
        "Bearer nonsense".to_owned(),
        token(2, json!({})),
        token(1, json!({"exp": jsonwebtoken::get_current_timestamp() - 2})),
        token(1, json!({"aud": "https://other.test/mcp"})),
        token(1, json!({"aud": []})),
        token(1, json!({"iss": "https://other.test"})),
    ] {
        let reply = web.with("Authorization", &wrong).request("tools/list", json!({})).await;
        assert_eq!(reply.status(), 401, "{reply:?}");
        assert!(
            reply
                .header("www-authenticate")
                .unwrap()
                .starts_with(r#"Bearer error="invalid_token""#)
        );
    }
    let right = bearing(&web, json!({"aud": ["other", format!("{RESOURCE}/")]}));
    let whoami =
        right.with("Host", "tools.test").request("tools/call", json!({"name": "whoami"})).await;
    assert_eq!(whoami.result()["structuredContent"], json!(["ada", "kept"]));
    assert_eq!(bearing(&right, json!({})).request("tools/list", json!({})).await.status(), 401);
}

#[tokio::test]
async fn the_server_checks_what_a_verifier_reports() {
    let verify = async |token: String| {
        let granted = AccessToken::new(Identity::new("ada"), ["api://beans"]);
        match token.as_str() {
            "fresh" => Ok(granted),
            "stale" => Ok(granted.with_expiry(SystemTime::now())),
            "outage" => Err(Error::new(ErrorKind::Unavailable, "a secret")),
            _ => Err(Error::new(ErrorKind::Handler, "a secret")),
        }
    };
    let oauth = OAuth::new(RESOURCE, ISSUER, verify).unwrap().audience("api://beans");
    let web = Web::of(Server::new(tools()).oauth(oauth.clone())).await;
    for (token, status) in [("fresh", 200), ("stale", 401), ("outage", 503), ("other", 401)] {
        let web = web.with("Authorization", &format!("bearer {token}"));
        let reply = web.request("tools/list", json!({})).await;
        assert!(reply.status() == status && !reply.0.contains("secret"), "{reply:?}");
    }
    for url in
        ["tools.test/mcp", "ftp://tools.test", "https://tools.test/#a", "https://tools.test/\""]
    {
        assert!(OAuth::new(url, ISSUER, verify).is_err(), "{url}");
    }
    assert!(oauth.require_scope("two words").is_err());
    assert!(Registry::new().register("*", echo(schema("t")).with_required_scopes(["\""])).is_err());
}

#[tokio::test]
async fn a_caller_neither_sees_nor_calls_what_the_token_does_not_allow() {
    let (plain, discovery) = (Web::of(server()).await, Web::of(server().discovery()).await);
    assert_eq!(
        bearing(&plain, json!({"scope": ""})).request("tools/list", json!({})).await.status(),
        403
    );
    for (scope, is_allowed) in [("use extra beans", false), ("use fire beans", true)] {
        let [plain, discovery] =
            [&plain, &discovery].map(|web| bearing(web, json!({"scope": scope})));
        let call = async |web: &Web, name, arguments| {
            web.request("tools/call", json!({"name": name, "arguments": arguments})).await
        };
        for sight in [
            plain.request("tools/list", json!({})).await,
            call(&plain, "burn_bean", json!({})).await,
            call(&discovery, "call_tool", json!({"name": "burn_bean"})).await,
            call(&discovery, "request_capability", json!({"description": "burn beans"})).await,
        ] {
            assert_eq!(sight.0.contains("burn_beans"), is_allowed, "{sight:?}");
        }
        let session = plain
            .with("Mcp-Session-Id", plain.initialize().await.header("mcp-session-id").unwrap());
        for reply in [
            call(&plain, "burn_beans", json!({})).await,
            call(&discovery, "call_tool", json!({"name": "burn_beans"})).await,
            session
                .old(json!({"id": 1, "method": "tools/call", "params": {"name": "burn_beans"}}))
                .await,
        ] {
            if is_allowed {
                assert_eq!(reply.result()["isError"], false);
                continue;
            }
            let challenge = reply.header("www-authenticate").unwrap();
            assert!(reply.status() == 403 && challenge.contains(r#"error="insufficient_scope""#));
            assert!(challenge.ends_with(r#"scope="beans extra fire use""#), "{challenge}");
        }
    }
}

#[tokio::test]
async fn scopes_hold_on_the_call_path_and_in_an_agent() {
    let stranger = Context::default().with_identity(Identity::new("bob").with_scopes(["beans"]));
    let refusal = tools().call("burn_beans", "{}", &stranger).await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::PermissionDenied);
    tools().call("burn_beans", "{}", &Context::default()).await.unwrap();
    let script = [crate::agent::calls(&[("burn_beans", "{}")]), crate::agent::done()];
    let run =
        crate::agent::run(&script, |agent| agent.tools(tools()).context(stranger.clone())).await;
    assert_eq!(run.results, ["NotFound"]);
}

#[tokio::test]
async fn a_session_is_of_no_use_to_another_caller() {
    let web = Web::of(server()).await;
    let opened = bearing(&web, json!({})).initialize().await;
    let session = web.with("Mcp-Session-Id", opened.header("mcp-session-id").unwrap());
    let (ping, other) =
        (json!({"id": 1, "method": "ping"}), bearing(&session, json!({"sub": "bob"})));
    assert_eq!(other.old(ping.clone()).await.status(), 404);
    assert_eq!(other.old(json!({"id": 0, "result": {"action": "accept"}})).await.status(), 404);
    assert_eq!(other.send("GET", "/mcp", "").await.status(), 404);
    assert_eq!(other.send("DELETE", "/mcp", "").await.status(), 404);
    assert_eq!(bearing(&session, json!({"scope": "use fire"})).old(ping).await.status(), 200);
}

#[tokio::test]
async fn a_verifier_that_panics_gives_500_and_tells_nothing() {
    let verify = |token: String| {
        assert!(token != "early", "a secret");
        async move {
            assert!(token != "late", "a secret");
            Ok(AccessToken::new(Identity::new("ada"), [RESOURCE]))
        }
    };
    let oauth = OAuth::new(RESOURCE, ISSUER, verify).unwrap();
    let web = Web::of(Server::new(tools()).oauth(oauth)).await;
    for (token, status) in [("early", 500), ("late", 500), ("sound", 200)] {
        let web = web.with("Authorization", &format!("Bearer {token}"));
        let reply = web.request("tools/list", json!({})).await;
        assert!(reply.status() == status && !reply.0.contains("secret"), "{reply:?}");
    }
}
