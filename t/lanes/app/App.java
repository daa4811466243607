import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

public class App {
    static boolean has(String name) {
        return Files.exists(Path.of(name));
    }

    public static void main(String[] args) throws Exception {
        byte[] body = Files.readAllBytes(Path.of("index.html"));
        HttpServer server = HttpServer.create(new InetSocketAddress(8080), 0);

        if (has("crash"))
            System.exit(1);
        if (has("hang"))
            Thread.sleep(300_000);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(has("500") ? 500 : 200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }
}
