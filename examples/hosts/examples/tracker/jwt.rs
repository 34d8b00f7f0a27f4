//! A verifier of the access tokens that an authorization server signs as JWTs.

use crewmaster::mcp::AccessToken;
use crewmaster::{Error, ErrorKind, Identity};
use jsonwebtoken::errors::{ErrorKind as Fault, Result as Checked};
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;

/// An authorization server, with the keys from its `jwks_uri`. Make a new one when the keys change.
pub struct Issuer {
    url: String,
    keys: JwkSet,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    aud: Audiences,
    #[serde(default)]
    scope: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Audiences {
    One(String),
    Several(Vec<String>),
}

impl Issuer {
    pub fn new(url: &str, keys: JwkSet) -> Issuer {
        Issuer { url: url.to_owned(), keys }
    }

    pub fn verify(&self, token: &str) -> Result<AccessToken, Error> {
        let Claims { sub, aud, scope } = self
            .claims(token)
            .map_err(|fault| Error::new(ErrorKind::PermissionDenied, fault.to_string()))?;
        let audiences = match aud {
            Audiences::One(audience) => vec![audience],
            Audiences::Several(audiences) => audiences,
        };
        Ok(AccessToken::new(Identity::new(sub).with_scopes(scope.split_whitespace()), audiences))
    }

    fn claims(&self, token: &str) -> Checked<Claims> {
        let key_id = jsonwebtoken::decode_header(token)?.kid.ok_or(Fault::InvalidToken)?;
        let key = DecodingKey::from_jwk(self.keys.find(&key_id).ok_or(Fault::InvalidSignature)?)?;
        // Take the allowed algorithms from the key, never from the token's header, which the sender
        // controls.
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.url]);
        validation.set_required_spec_claims(&["exp", "iss"]);
        validation.validate_nbf = true;
        // By default a token would still be accepted for a minute after it has expired.
        validation.reject_tokens_expiring_in_less_than = validation.leeway;
        // crewmaster's server checks the audience itself, against its own URL.
        validation.validate_aud = false;
        Ok(jsonwebtoken::decode(token, &key, &validation)?.claims)
    }
}
