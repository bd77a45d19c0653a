"""A scripted model that books the day and time which a message names."""

import calendar
import re

from pydantic_ai import ModelMessage, ModelResponsePart, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart


def receptionist(messages: list[ModelMessage]) -> ModelResponsePart:
    match messages[-1].parts[-1]:
        case UserPromptPart(content=str(text)) if day := re.search("|".join(calendar.day_name), text):
            if time := re.search(r"\d\d:\d\d", text):
                return ToolCallPart("book_appointment", {"day": day[0], "time": time[0]})
            return ToolCallPart("list_free_times", {"day": day[0]})
        case ToolReturnPart(content=list(times)):
            return TextPart(f"These times are free: {', '.join(map(str, times))}.")
        case ToolReturnPart(content=result):
            return TextPart(str(result))
        case _:
            return TextPart("Which day would suit you?")
