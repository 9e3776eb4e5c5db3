"""Lesson 07: sessions and state."""

from nbcheck.answers import Answers, Wrong

OPENS = "def open_session(guest_id, path):\n    return Session({})"

every_guest = Answers(
    also_right=[
        """
        def open_session(guest, file):
            return Session(f"guest:{guest}", store=SQLiteStore(file), state=Guest(), max_turns=3)
        """,
        """
        stores = {}

        def open_session(guest_id, path):
            if path not in stores:
                stores[path] = SQLiteStore(path)
            return Session(guest_id, state=Guest(name=guest_id), store=stores[path], max_turns=3)
        """,
    ],
    wrong=[
        Wrong(OPENS.format("guest_id, state=Guest(), max_turns=3"), says="Nothing was saved"),
        Wrong(OPENS.format("'guest', state=Guest(), store=SQLiteStore(path)"), says="Sam"),
        Wrong(OPENS.format("guest_id, state=Guest(), store=SQLiteStore(path)"), says="sent 5"),
        Wrong(
            OPENS.format("guest_id, state=Guest(), store=SQLiteStore(path), max_turns=1"),
            says="sent 1",
        ),
        Wrong(OPENS.format("guest_id, store=SQLiteStore(path), max_turns=3"), says="`Guest`"),
        Wrong(
            OPENS.format("state=Guest(), store=SQLiteStore(path), max_turns=3"),
            says="conversation was gone",
        ),
    ],
)

last_voucher = Answers(
    also_right=[
        """
        async def spend_voucher(ctx: RunContext) -> bool:
            with ctx.edit() as guest:
                had = guest.vouchers
                guest.vouchers = max(0, had - 1)
            return had > 0
        """,
        '''
        from agentkit import tool

        @tool
        def spend_voucher(run: RunContext) -> bool:
            """Spend a voucher."""
            with run.edit() as card:
                if card.vouchers > 0:
                    card.vouchers -= 1
                    return True
            return False
        ''',
    ],
    wrong=[
        Wrong("def spend_voucher(ctx: RunContext):\n    return True", says="one call"),
        Wrong(
            """
            def spend_voucher(ctx: RunContext):
                with ctx.edit() as guest:
                    guest.vouchers -= 1
                return True
            """,
            says="no vouchers",
        ),
        Wrong(
            """
            import threading

            everyone = threading.Barrier(3)

            def spend_voucher(ctx: RunContext):
                if (seen := ctx.state.vouchers) == 0:
                    return False
                if seen == 2:
                    everyone.wait(10)  # However busy the machine is, all three look first.
                with ctx.edit() as guest:
                    guest.vouchers -= 1
                return True
            """,
            says="Three calls at once",
        ),
        Wrong("def spend_voucher(ctx: RunContext): return False", says="returned false"),
    ],
)
