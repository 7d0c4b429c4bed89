weir_program(flight-delays flight_delays.cpp weir::weir)

# These read a few rows each, so optimising them would only lengthen the build.
add_compile_options(-O0)
weir_program(quickstart quickstart/quickstart.cpp weir::weir)
weir_program(broadcast-rules broadcast_rules.cpp weir::weir)
weir_program(live-monitor live_monitor.cpp weir::weir)
weir_program(order-details order_details.cpp weir::weir)
weir_program(outer-join outer_join.cpp weir::weir)
weir_program(payment-timeouts payment_timeouts.cpp weir::weir)
weir_program(price-bars price_bars.cpp weir::weir)
weir_program(redis-lookups redis_lookups.cpp weir::async)
weir_program(top-pages top_pages.cpp weir::weir)
weir_program(trade-quotes trade_quotes.cpp weir::weir)
