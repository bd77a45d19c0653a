//! From what the provider says of a person to a name, a role and a tenant.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::OidcError;
use crate::config::{OidcSettings, Role, is_plain_name};
use crate::identity::Caller;

#[derive(Deserialize)]
pub(super) struct Claims(Map<String, Value>);

impl Claims {
    /// The claim of that very name, or else the one at that dotted path.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut path = name.split('.');
        let nested = || self.0.get(path.next()?).and_then(|first| path.try_fold(first, |value, step| value.get(step)));
        self.0.get(name).or_else(nested)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// A list of strings, or one.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        match self.get(name) {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            one => one.and_then(Value::as_str).into_iter().collect(),
        }
    }

    pub fn lack_any(&self, settings: &OidcSettings) -> bool {
        let mut needed = [&settings.name_claim, &settings.roles_claim].into_iter().chain(&settings.tenant_claim);
        needed.any(|name| self.get(name).is_none())
    }

    /// Adds those of the UserInfo endpoint. The signed ones stand.
    pub fn complete(&mut self, more: Self) -> Result<(), OidcError> {
        if more.text("sub") != self.text("sub") {
            return Err(OidcError::Provider("the UserInfo endpoint describes someone else than the ID token".into()));
        }
        for (name, value) in more.0 {
            self.0.entry(name).or_insert(value);
        }
        Ok(())
    }

    pub fn person(&self, settings: &OidcSettings, tenants: &BTreeSet<String>) -> Result<Caller, OidcError> {
        let held = self.texts(&settings.roles_claim);
        let (role, _) = [(Role::Admin, &settings.admins), (Role::Approver, &settings.approvers)]
            .into_iter()
            .find(|(_, wanted)| wanted.iter().any(|value| held.contains(&value.as_str())))
            .ok_or(OidcError::NoAccess("Your account is neither an approver nor an admin of this gateway."))?;
        let named = match (&settings.tenant_claim, &settings.tenant) {
            (Some(claim), _) => self.texts(claim),
            (None, Some(tenant)) => vec![tenant.as_str()],
            (None, None) => tenants.iter().map(String::as_str).collect(),
        };
        let known: Vec<&String> = tenants.iter().filter(|tenant| named.contains(&tenant.as_str())).collect();
        let [tenant] = known.as_slice() else {
            return Err(OidcError::NoAccess("Your account does not belong to exactly one tenant of this gateway."));
        };
        // Some providers send it as a string.
        let is_unverified = self.get("email_verified").is_some_and(|verified| *verified != true && verified != "true");
        if settings.name_claim == "email" && is_unverified {
            return Err(OidcError::NoAccess("Your identity provider has not verified your mail address."));
        }
        let name = self.text(&settings.name_claim).filter(|name| is_plain_name(name));
        let name =
            name.ok_or(OidcError::NoAccess("Your account has no name that a decision could be recorded under."))?;
        Ok(Caller::person(name.into(), (*tenant).clone(), role))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn claims(value: Value) -> Claims {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn a_person_needs_a_role_one_known_tenant_and_a_name() {
        let settings = OidcSettings {
            roles_claim: "realm.roles".into(),
            approvers: vec!["ops".into()],
            admins: vec!["root".into()],
            tenant_claim: Some("https://id.example/org".into()),
            ..OidcSettings::default()
        };
        let tenants = ["acme".to_owned(), "globex".to_owned()].into();
        for (roles, org, email, verified, expected) in [
            (json!("ops"), json!("acme"), "a@b.example", json!(true), Some((Role::Approver, "acme"))),
            (
                json!(["ops", "root"]),
                json!(["x", "globex"]),
                "a@b.example",
                json!("true"),
                Some((Role::Admin, "globex")),
            ),
            (json!(["Ops", "rooted"]), json!("acme"), "a@b.example", json!(true), None),
            (json!("ops"), json!("*"), "a@b.example", json!(true), None),
            (json!("ops"), json!(null), "a@b.example", json!(true), None),
            (json!("ops"), json!(["acme", "globex"]), "a@b.example", json!(true), None),
            (json!("ops"), json!("acme"), "a@b.example", json!(false), None),
            (json!("ops"), json!("acme"), "a\n@b.example", json!(true), None),
        ] {
            let said = json!({"realm": {"roles": roles}, "https://id.example/org": org, "email": email, "email_verified": verified});
            let person = claims(said.clone()).person(&settings, &tenants).ok();
            assert_eq!(person.as_ref().map(|person| (person.role, person.tenant.as_str())), expected, "{said}");
        }
    }

    #[test]
    fn user_info_adds_only_what_the_token_lacks_and_only_of_the_same_person() {
        let mut signed = claims(json!({"sub": "7", "groups": "ops"}));
        assert!(signed.complete(claims(json!({"sub": "8", "email": "other@b.example"}))).is_err());
        signed.complete(claims(json!({"sub": "7", "groups": "root", "email": "a@b.example"}))).unwrap();
        assert_eq!((signed.text("groups"), signed.text("email")), (Some("ops"), Some("a@b.example")));
    }
}
