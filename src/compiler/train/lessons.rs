use serde_json::Value;
pub fn rows() -> Result<Vec<Value>, String> {
    Ok(Vec::new())
}
