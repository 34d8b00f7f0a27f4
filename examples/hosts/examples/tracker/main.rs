//! An issue tracker as an MCP server. Its tools are ours, and its resource and prompt are rmcp's.
//!
//! `tracker` serves stdio, and `tracker --http PORT` serves HTTP to those who have a token:
//!
//! | Variable | Meaning |
//! |---|---|
//! | `TRACKER_TOKEN` | a bearer token that may do everything |
//! | `TRACKER_JWKS` | a file with an issuer's public keys, to accept its JWTs instead |
//! | `TRACKER_ISSUER` | that issuer's URL |
//! | `TRACKER_URL` | where clients reach the server, if that is through a proxy |

mod audit;
mod issues;
mod jwt;
mod pages;

use std::env;
use std::future::ready;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use crewmaster::mcp::{AccessToken, OAuth, Server, rmcp3};
use crewmaster::{Error, ErrorKind, Identity, RateLimit, Registry, ResultLimit};
use subtle::ConstantTimeEq;

use crate::audit::Audit;
use crate::issues::Issues;
use crate::jwt::Issuer;
use crate::pages::Pages;

#[tokio::main]
async fn main() -> Result<()> {
    let server = server(Issues::new())?.shutdown_on(crewmaster::shutdown_signal());
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => Ok(server.serve_stdio().await?),
        [flag, port] if flag == "--http" => {
            serve_http(server, port.parse().context("the port is not a number up to 65535")?).await
        }
        _ => bail!("usage: tracker [--http PORT]"),
    }
}

fn server(issues: Issues) -> Result<Server, Error> {
    let mut tools = Registry::new()
        .with_middleware(ResultLimit::new(64 << 10))
        .with_middleware(RateLimit::new(600, Duration::from_secs(60)))
        .with_middleware(Audit(|line| eprintln!("{line}")));
    tools.add(issues.clone())?;
    let server = Server::new(tools).name("tracker").version(env!("CARGO_PKG_VERSION"));
    rmcp3::combine(server, move || Pages(issues.clone()))
}

async fn serve_http(server: Server, port: u16) -> Result<()> {
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).context("cannot open the port")?;
    let origin = format!("http://{}", listener.local_addr()?);
    let url = env::var("TRACKER_URL").unwrap_or_else(|_| format!("{origin}/mcp"));
    let oauth = match env::var_os("TRACKER_JWKS") {
        Some(file) => {
            let issuer = env::var("TRACKER_ISSUER").context("TRACKER_JWKS needs TRACKER_ISSUER")?;
            let keys = std::fs::read(file).context("cannot read the file in TRACKER_JWKS")?;
            let verifier = Issuer::new(&issuer, serde_json::from_slice(&keys)?);
            OAuth::new(&url, &issuer, move |token| ready(verifier.verify(&token)))?
        }
        // OAuth's metadata has to name an issuer. A fixed token has none, so name the server
        // itself.
        None => one_token(&url, &origin)?,
    };
    let server = server.oauth(oauth.require_scope("issues:read")?).listen_on(listener).await?;
    eprintln!("{}", server.url());
    Ok(server.serve().await?)
}

fn one_token(url: &str, issuer: &str) -> Result<OAuth> {
    let secret = env::var("TRACKER_TOKEN").ok().filter(|secret| !secret.is_empty());
    let secret = secret.context("set TRACKER_TOKEN to the token that clients must send")?;
    let owner = Identity::new("owner").with_scopes(["issues:read", "issues:delete"]);
    let granted = AccessToken::new(owner, [url]);
    let verify = move |token: String| {
        // Compare in constant time, or the time taken would show how much of a guess is right.
        ready(match bool::from(token.as_bytes().ct_eq(secret.as_bytes())) {
            true => Ok(granted.clone()),
            false => Err(Error::new(ErrorKind::PermissionDenied, "it is not TRACKER_TOKEN")),
        })
    };
    Ok(OAuth::new(url, issuer, verify)?)
}
