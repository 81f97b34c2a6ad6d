"""The script that AppTest runs. app.py only defines the app, and renders nothing on import."""

from app import main

main()
