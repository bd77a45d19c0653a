//! A tool's response as the text that the model reads. Images would cost megabytes and hold nothing to label.

use serde_json::Value;

/// Takes the texts out of content blocks, whether Anthropic's, MCP's or Gemini's. Any other value stays as it is.
pub(super) fn readable(response: &Value) -> Value {
    match response {
        Value::Array(blocks) => {
            match &*blocks.iter().map(readable).filter(|block| !block.is_null()).collect::<Vec<_>>() {
                [text @ Value::String(_)] => text.clone(),
                blocks => blocks.into(),
            }
        }
        Value::Object(fields) => {
            let has_only = |names: &[&str]| fields.keys().all(|name| names.contains(&name.as_str()));
            let is_media = fields.get("type").is_some_and(|kind| kind == "image" || kind == "audio");
            match (fields.get("text"), fields.get("content")) {
                (Some(text), _) if has_only(&["type", "text"]) => text.clone(),
                (_, Some(blocks @ Value::Array(_))) if has_only(&["content", "isError"]) => readable(blocks),
                _ if is_media && has_only(&["type", "data", "mimeType", "source", "file"]) => Value::Null,
                _ if fields.contains_key("inlineData") && fields.len() == 1 => Value::Null,
                _ => response.clone(),
            }
        }
        _ => response.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn blocks_become_their_texts_and_records_stay_whole() {
        let (text, image) = (json!({"type": "text", "text": "hi"}), json!({"type": "image", "data": "AAAA"}));
        let record = json!({"type": "image", "text": "hi", "author": "eve"});
        for (response, read) in [
            (json!([text, image]), json!("hi")),
            (json!({"content": [text, text], "isError": false}), json!(["hi", "hi"])),
            (json!([{"text": "hi"}, {"inlineData": {"data": "AAAA"}}]), json!("hi")),
            (json!([record]), json!([record])),
        ] {
            assert_eq!(readable(&response), read);
        }
    }
}
