# An application for Puma.  /slow is answered only once a file "finish" exists.
run lambda { |env|
  if env["PATH_INFO"] == "/slow"
    File.write("begun", "")
    sleep 0.01 until File.exist?("finish")
  end
  [200, {}, ["puma\n"]]
}
