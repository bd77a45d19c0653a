"""A scripted model that books the day and time which a message names, or which it offered if the answer is yes."""

import calendar
import re

from pydantic_ai import ModelMessage, ModelResponsePart, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart


def receptionist(messages: list[ModelMessage]) -> ModelResponsePart:
    match messages[-1].parts[-1]:
        case UserPromptPart(content=str(text)) if day := re.search("|".join(calendar.day_name), text):
            if time := re.search(r"\d\d:\d\d", text):
                return ToolCallPart("book_appointment", {"day": day[0], "time": time[0]})
            return ToolCallPart("list_free_times", {"day": day[0]})
        case UserPromptPart(content=str(text)) if text.lower().startswith("yes") and (offer := last_offer(messages)):
            return ToolCallPart("book_appointment", offer.groupdict())
        case ToolReturnPart(content=[first, *_]) if isinstance(call := messages[-2].parts[-1], ToolCallPart):
            return TextPart(f"Shall I book an appointment on {call.args_as_dict()['day']} at {first}?")
        case ToolReturnPart(content=[]):
            return TextPart("That day is full.")
        case ToolReturnPart(content=result):
            return TextPart(str(result))
        case _:
            return TextPart("Which day would suit you?")


def last_offer(messages: list[ModelMessage]) -> re.Match[str] | None:
    said = [part.content for message in messages for part in message.parts if isinstance(part, TextPart)]
    return re.search(r"on (?P<day>\w+) at (?P<time>\d\d:\d\d)\?", said[-1]) if said else None
