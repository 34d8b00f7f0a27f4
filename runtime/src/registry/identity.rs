//! [`Identity`]: an authenticated caller and their scopes.

use std::fmt;

use serde_json::Value;

use crate::schema::Object;
use crate::{Action, Error};

/// Who is calling, as the host has established it, and the scopes that they were granted.
///
/// ```
/// use crewmaster::{Context, Identity};
///
/// let ada = Identity::new("ada").with_scopes(["issues:read"]).with_claim("tenant", "acme");
/// let context = Context::default().with_identity(ada);
/// assert!(context.identity().is_some_and(|caller| caller.has_scope("issues:read")));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    subject: String,
    scopes: Vec<String>,
    claims: Object,
}

impl Identity {
    /// A caller with no scopes. Rate limits, sessions and confirmations are keyed by the subject,
    /// so it must be unique. With several issuers or tenants, include the issuer or tenant in it.
    pub fn new(subject: impl Into<String>) -> Identity {
        Identity { subject: subject.into(), scopes: Vec::new(), claims: Object::new() }
    }

    /// Sets the scopes that the caller was granted.
    #[must_use]
    pub fn with_scopes<S: Into<String>>(self, scopes: impl IntoIterator<Item = S>) -> Identity {
        Identity { scopes: scopes.into_iter().map(Into::into).collect(), ..self }
    }

    /// Adds a claim: any other fact about the caller, such as their tenant.
    #[must_use]
    pub fn with_claim(mut self, name: impl Into<String>, value: impl Into<Value>) -> Identity {
        self.claims.insert(name.into(), value.into());
        self
    }

    /// The string that uniquely identifies this caller.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The scopes that the caller was granted.
    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    /// Whether the caller was granted exactly this scope.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes.iter().any(|own| own == scope)
    }

    /// The claim that was [added](Identity::with_claim) under this name.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        self.claims.get(name)
    }

    pub(crate) fn may_use(&self, action: &Action) -> bool {
        action.required_scopes().iter().all(|scope| self.has_scope(scope))
    }
}

// Claims may hold personal data, so they stay out of logs.
impl fmt::Debug for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Identity")
            .field("subject", &self.subject)
            .field("scopes", &self.scopes)
            .finish_non_exhaustive()
    }
}

/// Refuses a scope that no token could grant, by the grammar of RFC 6749. `owner` names what
/// requires the scopes, for the message.
pub(crate) fn check_scopes(scopes: &[String], owner: &str) -> Result<(), Error> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
    match scopes.iter().find(|scope| scope.is_empty() || !scope.bytes().all(is_allowed)) {
        None => Ok(()),
        Some(scope) => Err(Error::validation(format!(
            "`{owner}` requires {scope:?}, which is no scope: one is a word of ASCII, without spaces, quotes or backslashes"
        ))),
    }
}
