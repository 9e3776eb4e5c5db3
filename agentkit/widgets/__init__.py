"""The chat: controller.py holds the conversation, assets/chat.js draws it, and chat.py joins
the two in a notebook. terminal.py is the chat for a terminal."""
