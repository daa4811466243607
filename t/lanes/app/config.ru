raise "a bad release" if File.exist?("crash")
sleep if File.exist?("hang")
body = File.read("index.html")
run ->(_) { [File.exist?("500") ? 500 : 200, {}, [body]] }
